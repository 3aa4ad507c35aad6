// The checking mode: the objects that a launch's pointers lead into.
#pragma once

#include "compiler/checking.h"
#include "program/kernel.h"
#include "schedule/command.h"

// They follow the argument block, on a device that checks.
struct launch_bounds {
    cl_context context;
    struct extent extents[]; // by argument
};

static inline size_t bounds_offset(const struct kernel_description *description) {
    return round_up(description->block_size, _Alignof(struct launch_bounds));
}

static inline struct launch_bounds *bounds_of(const struct launch *launch) {
    return (struct launch_bounds *)(launch->arguments + bounds_offset(launch->description));
}

static inline size_t bounds_size(cl_device_id device, const struct kernel_description *description) {
    if (!device->target.checks_bounds) return 0;
    return sizeof(struct launch_bounds) + description->argument_count * sizeof(struct extent);
}

// Fills them in, if the launch has any. `kernel` may be null if it has no arguments.
void bounds_bind(struct command *command, cl_kernel kernel);

// What an address alone tells of a pointer.
struct origin origin_at(cl_context context, const char *pointer);
