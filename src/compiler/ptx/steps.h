// The steps from a lowered kernel to PTX.
#pragma once

#include "compiler/lower/lower.h"

// Makes the kernel a PTX entry with the calling convention of abi.h, and returns that. Everything that holds a
// placeholder or names a `local` variable has been inlined.
LLVMValueRef ptx_create_entry(struct job *job, const struct lowered_kernel *kernel, struct kernel_code *code);

void ptx_replace_placeholders(struct job *job);

// Gives single-precision division and square root the fastest forms that OpenCL allows.
void ptx_relax_division(struct job *job);

// Returns whether it made any loops.
bool ptx_expand_copies(struct job *job);
