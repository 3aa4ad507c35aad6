// Makes the compiler's object files callable.
#pragma once

#include "compiler/compiler.h"

struct loaded_object;

// Nothing of the process is visible to the code except its imports, and the few library routines that LLVM's back end
// calls. Thread-safe. Fails with CL_OUT_OF_RESOURCES.
cl_int object_load(const struct kernel_code *code, struct loaded_object **object, group_function **entry);
void object_unload(struct loaded_object *object);
