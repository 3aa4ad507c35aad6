// Turns the addresses of variables, which are constants, into values that instructions compute.
#pragma once

#include "compiler/llvm/job.h"

// Builds a variable's new address where the job's builder stands, or returns the variable to leave it as it is.
typedef LLVMValueRef address_builder(struct job *job, LLVMValueRef variable, void *data);

// Calls `build` once for each variable that a function names, also inside other constants, which then become
// instructions too. The builder has to stand before every use. Returns whether anything changed.
bool replace_addresses(struct job *job, LLVMValueRef function, address_builder *build, void *data);
