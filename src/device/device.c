#include "device/device.h"

#include <stdlib.h>
#include <string.h>

cl_int refuse_after_reset(cl_device_id device) {
    return FAIL(CL_OUT_OF_RESOURCES,
                "%s has been reset through CUDA, and only a context that is made afterwards can use it",
                device->info.name);
}

static void destroy_sub_device(struct object *object) {
    cl_device_id device = (cl_device_id)object;
    cl_device_id parent = device->parent;
    free(device->partition);
    device->ops->destroy_part(device);
    release(parent);
}

cl_int device_partition(cl_device_id parent, cl_uint units, const cl_device_partition_property *properties,
                        size_t length, cl_device_id *device) {
    cl_device_partition_property *copy = calloc(length, sizeof *copy);
    if (!copy) return OUT_OF_MEMORY();
    cl_int status = parent->ops->create_part(parent, units, device);
    if (status != CL_SUCCESS) {
        free(copy);
        return status;
    }
    object_init(&(*device)->object, OBJECT_DEVICE, destroy_sub_device);
    (*device)->parent = retain(parent);
    (*device)->partition = memcpy(copy, properties, length * sizeof *copy);
    (*device)->partition_length = length;
    return CL_SUCCESS;
}
