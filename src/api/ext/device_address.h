// cl_ext_buffer_device_address, which is newer than Debian's headers.
#pragma once

#include "base/opencl.h"

#define CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT 0x5000
#define CL_MEM_DEVICE_ADDRESS_EXT 0x5001
#define CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT 0x5002

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint index, cl_ulong address);

struct query;
cl_int answer_device_addresses(const struct query *query, cl_mem buffer);
