// The container of a program binary, apart from the bitcode that it holds.
#pragma once

#include "compiler/compiler.h"

struct binary_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; // CRC-32 of everything after this field
    uint64_t size;     // of the whole binary
    uint32_t kind, architecture;
};

// Fills in the magic, version, size and checksum of a binary of `size` bytes that is otherwise complete.
void binary_seal(struct binary_header *header, size_t size);

// Checks the container and yields its content, without looking into the bitcode. The caller frees that.
cl_int binary_unpack(const struct target *target, const void *binary, size_t size, struct module *module);
