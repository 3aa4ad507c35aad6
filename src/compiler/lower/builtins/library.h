// The part of the library that is written in OpenCL C, as the build leaves it: see src/builtins.
#pragma once

#include "compiler/target/backend.h"

// A stored function's symbol is this and its key.
#define STORED_PREFIX "builtin."

// Each function is a module of its own, with private copies of whatever it needs.
struct stored {
    const char *key; // see signature_key
    struct {
        const char *bytes;
        size_t size;
    } bitcode[LIBRARY_COUNT];
};

extern const struct stored stored_functions[]; // sorted by key
extern const size_t stored_function_count;

// The function that the library stores under `key`, linked into the job's module.
LLVMValueRef stored_function(struct job *job, const char *key);
