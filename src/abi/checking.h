// The checking mode: what checked code and the CPU device agree on. docs/checking.md describes it.
#pragma once

#include <stdint.h>

// The object that a pointer was derived from, and that accesses through it have to stay in.
struct origin {
    uint64_t start, size;
    const char *name; // null for the two below
};

#define UNKNOWN_ORIGIN ((struct origin){0, UINT64_MAX})
#define NULL_ORIGIN ((struct origin){0, 0})

// The object that a pointer argument leads into. It starts `before` bytes before the pointer.
struct extent {
    uint64_t before, size;
};

// Checks keep values alive across calls and arrays out of registers, so recursion gets this many times its stack.
enum { CHECKED_STACK_FACTOR = 16 };

// Checked code calls routines of these names, which device/cpu/checking.h declares. It passes each argument as
// a 64-bit integer.
#define EXTENTS_ROUTINE "weft.argument_extents"
#define FAULT_ROUTINE "weft.fail_access"
#define PIXEL_ROUTINE "weft.check_pixel"
#define HEED_ROUTINE "weft.heed_failure"
#define KEEP_ROUTINE "weft.keep_origin"
#define RECALL_ROUTINE "weft.recall_origin"
#define COPY_ROUTINE "weft.copy_origins"
