// The steps from a lowered kernel to PTX.
#pragma once

#include "compiler/lower/lower.h"

enum { WARP_SIZE = 32 };

// Makes the kernel a PTX entry with the calling convention of abi.h, and returns that. Everything that holds a
// placeholder or names a `local` variable has been inlined.
LLVMValueRef ptx_create_entry(struct job *job, const struct lowered_kernel *kernel, struct kernel_code *code);

// Reads one of the GPU's special registers, such as "laneid", or with an axis from 0 to 2 such as "ctaid".
#define SPECIAL_REGISTER "llvm.nvvm.read.ptx.sreg."
LLVMValueRef build_special(struct job *job, const char *name);
LLVMValueRef build_special_along(struct job *job, const char *name, unsigned axis);

// The first leaves the exchanges to the second.
void ptx_replace_placeholders(struct job *job);
void ptx_replace_exchanges(struct job *job, LLVMValueRef entry, const struct launch_facts *facts);

// After the optimiser: keeps from ptxas the constants that ptx_fix_approximations has kept from LLVM.
void ptx_resolve_opaque_copies(struct job *job, const struct lowered_kernel *kernel, LLVMValueRef entry);

void ptx_mark_read_only_buffers(struct job *job, LLVMValueRef entry, const struct lowered_kernel *kernel);

// The tactics. The first comes after O3, and the second before it.
void ptx_unroll_further(struct job *job, LLVMValueRef entry);
void ptx_merge_groups(struct job *job, LLVMValueRef entry, const struct launch_facts *facts);

// After the last instcombine, which would undo it.
void ptx_expose_offsets(struct job *job, LLVMValueRef entry);

// Returns whether it made any loops.
bool ptx_expand_copies(struct job *job);
