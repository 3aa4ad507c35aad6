// Pages for the code and the constants of kernels. Thread-safe.
#pragma once

#include "base/error.h"

struct code_block {
    char *address; // of a page
    size_t size;
    struct slab *slab;
};

// A block is writable until it is sealed, and executable from then on. Its content starts out undefined.
cl_int code_block_allocate(size_t size, struct code_block *block);
cl_int code_block_seal(const struct code_block *block);
void code_block_free(const struct code_block *block);
