// cl_ext_buffer_device_address: buffers that stay at an address on each device, which kernels can be given.
#include "api/extensions.h"
#include "api/kernel.h"

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint index, cl_ulong address) {
    return API_CALL(kernel, set_address_argument(kernel, index, (void *)address, false, CL_INVALID_ARG_INDEX));
}

static const struct extension_function FUNCTIONS[] = {
    {"clSetKernelArgDevicePointerEXT", clSetKernelArgDevicePointerEXT},
    {0},
};

const struct extension DEVICE_ADDRESS_EXTENSION = {"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2), FUNCTIONS};
