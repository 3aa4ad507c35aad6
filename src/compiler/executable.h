// What an executable holds beyond its description.
#pragma once

#include "compiler/compiler.h"
#include "compiler/llvm/job.h"

struct whole_executable {
    struct executable public;
    const struct target *target;
    struct blob bitcode; // whole, or a record of shards
};

// Makes the job's module of one kernel, and returns its function.
LLVMValueRef executable_read_kernel(struct job *job, const struct whole_executable *whole, size_t kernel);

static inline struct whole_executable *whole_of(const struct executable *executable) {
    return CONTAINER_OF(executable, struct whole_executable, public);
}
