// The names that functions and variables have in the source, from those that Clang gives them.
#pragma once

#include "compiler/llvm/job.h"

// Clang makes each kernel a stub that calls a twin, which holds the body and is what other kernels call.
#define KERNEL_TWIN_PREFIX "__clang_ocl_kern_imp_"

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Without mangling or a twin's prefix. It lasts as long as the job.
const char *source_name(struct job *job, LLVMValueRef value);
