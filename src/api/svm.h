// What other objects and extensions share with shared virtual memory.
#pragma once

#include "commands/transfer.h"

// Each of the devices has to allow it.
cl_int check_allocation_size(const cl_device_id *devices, cl_uint count, size_t size);

// The work of clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clSetKernelArgSVMPointer and clSetKernelExecInfo.
cl_int copy_svm(const struct request *request, void *to, const void *from, size_t size);
cl_int fill_svm(const struct request *request, void *address, const void *pattern, size_t pattern_size, size_t size);
cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *address);
cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value);
