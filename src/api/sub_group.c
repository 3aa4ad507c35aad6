#include "api/call.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
#define lacks(code, feature) FAIL(code, "no device supports " #feature)
#define refuse(handle, kind, feature) lacks(CL_INVALID_OPERATION, feature)

// ---- Sub-groups ----

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_value_size, const void *input_value, size_t capacity, void *value,
                               size_t *size) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SUB_GROUPS));
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_value_size, const void *input_value, size_t capacity, void *value,
                                  size_t *size) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SUB_GROUPS));
}
