// Shared virtual memory.
#pragma once

#include "core/command.h"

// The accesses that svm_bind may add to a launch, beyond one for each argument.
size_t svm_access_count(cl_kernel kernel);

// Gives a launch the shared memory that its kernel may reach.
cl_int svm_bind(struct command *command, cl_kernel kernel);
