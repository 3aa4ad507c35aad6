// Linking the OpenCL C library into a program.
#pragma once

#include "compiler/llvm/job.h"

// Whether a function that a program declares and does not define is one of the library's.
bool builtins_provide(LLVMValueRef declaration);

// Defines, with internal linkage, every library function that the module uses, and leaves other declarations alone.
// The definitions may call the work-item functions (get_local_id and its kin, which are not the library's),
// PLACEHOLDER_BARRIER and PLACEHOLDER_FENCE, and intrinsics that the job's target can select.
// `relaxed_math` is -cl-fast-relaxed-math or -cl-unsafe-math-optimizations.
void builtins_link(struct job *job, bool relaxed_math);
