// The errors in a whole program that Clang cannot see.
#pragma once

#include "compiler/ir/calls.h"

// Where a value is first used, for a message.
LLVMValueRef first_user(LLVMValueRef value);

// Fails the job at the first. The module holds only what its kernels reach.
void check_program(struct job *job, const struct call_graph *graph);
