#pragma once

#include "compiler/llvm/job.h"

// As kernel_code's `cost`.
uint64_t bound_cost(struct job *job, LLVMValueRef function);
