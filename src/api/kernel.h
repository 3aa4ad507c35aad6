// The rules for kernels and their arguments that other entry points share.
#pragma once

#include "api/call.h"
#include "program/kernel.h"

// Checks both handles, and that the kernel is built for the device. A null device becomes the program's only one.
cl_int check_kernel_device(cl_kernel kernel, cl_device_id *device);

// Checks the kernel's handle too.
cl_int check_argument_index(cl_kernel kernel, cl_uint index);

// The work of clSetKernelArg.
cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value);

// Any address will do. Fails with `code` if the argument is not a pointer that can take one.
cl_int set_address_argument(cl_kernel kernel, cl_uint index, const void *address, bool is_svm, cl_int code);
