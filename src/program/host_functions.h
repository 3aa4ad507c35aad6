// The functions that the application has registered with a context, for kernels to call.
#pragma once

#include "platform/context.h"

// Replaces any function of that name. A null one leaves the name unregistered.
cl_int host_function_register(cl_context context, const char *name, host_function *function);

// Finds the address of each of an executable's imports, for the caller to free. Fails with CL_BUILD_PROGRAM_FAILURE,
// explained in the log, or for lack of memory.
cl_int host_functions_resolve(cl_context context, cl_device_id device, const struct executable *executable,
                              struct text *log, host_function ***addresses);
