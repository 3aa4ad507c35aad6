// What the runtime needs to know about each kernel.
#pragma once

#include "compiler/ir/calls.h"

static inline bool is_kernel(LLVMValueRef function) {
    return LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv && !LLVMIsDeclaration(function);
}

// Fills in the executable with memory that outlasts the job, or fails the job if a kernel's arguments cannot be passed.
// Either way the caller frees it.
void describe_kernels(struct job *job, const struct call_graph *graph, struct executable *executable);
void free_descriptions(struct executable *executable);

// The operands of one of a kernel's nodes; none if it does not have the node.
struct vector kernel_metadata(struct job *job, LLVMValueRef kernel, const char *name);
// One of those, terminated. Fails the job if it is not a string.
const char *metadata_string(struct job *job, struct vector operands, size_t index);
