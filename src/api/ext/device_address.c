// cl_ext_buffer_device_address: buffers that stay at an address on each device, which kernels can be given.
#include "api/ext/device_address.h"

#include "api/argument.h"
#include "api/call.h"
#include "api/extensions.h"

#include <string.h>

cl_int answer_device_addresses(const struct query *query, cl_mem buffer) {
    REQUIRE(buffer->has_addresses && !buffer->image, CL_INVALID_OPERATION,
            "the memory object was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
    cl_context context = buffer->context;
    TRY(reserve_answer(query, context->device_count * sizeof(cl_ulong)));
    for (cl_uint i = 0; query->value && i < context->device_count; i++) {
        cl_ulong address = (uintptr_t)buffer_address_on(buffer, context->devices[i]);
        memcpy((char *)query->value + i * sizeof address, &address, sizeof address);
    }
    return CL_SUCCESS;
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint index, cl_ulong address) {
    return API_CALL(kernel, set_address_argument(kernel, index, (void *)address, false, CL_INVALID_ARG_INDEX));
}

static const struct extension_function FUNCTIONS[] = {
    {"clSetKernelArgDevicePointerEXT", clSetKernelArgDevicePointerEXT},
    {0},
};

const struct extension DEVICE_ADDRESS_EXTENSION = {"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2), FUNCTIONS};
