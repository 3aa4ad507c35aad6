// Makes the compiler's object files callable.
#pragma once

#include "compiler/compiler.h"
#include "device/cpu/code_memory.h"

// Nothing of the process is visible to the code except its imports, and the few library routines that LLVM's back end
// calls. The caller frees the block. Thread-safe.
cl_int object_load(const struct kernel_code *code, struct code_block *block, group_function **entry);
