// An executable's bitcode, in a form from which one kernel and what it reaches can be read without the rest.
#pragma once

#include "compiler/executable.h"
#include "compiler/llvm/job.h"

// Keeps the job's module, whose kernels the executable describes. The caller frees `scratch` if the job fails.
void volumes_write(struct job *job, struct whole_executable *whole, struct text *scratch);
// Makes the job's module of one kernel, and returns its function.
LLVMValueRef volumes_read(struct job *job, const struct whole_executable *whole, size_t kernel);
