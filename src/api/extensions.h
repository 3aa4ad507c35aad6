// A device's extensions and OpenCL C features, in the forms that queries ask for.
#pragma once

#include "api/call.h"
#include "device/device.h"

// Whether the device lists an extension or a feature.
bool device_lists(cl_device_id device, const char *name);

cl_int answer_extensions(const struct query *query, cl_device_id device);
cl_int answer_versioned_extensions(const struct query *query, cl_device_id device);
cl_int answer_features(const struct query *query, cl_device_id device);

// What an extension adds to the API. One that is not listed in extensions.c has version 1.0.0 and adds nothing here.
struct extension {
    const char *name;
    cl_version version;
    const struct extension_function {
        const char *name;
        void *address;
    } *functions; // null, or ended by one without a name
    // Its queries of clGetDeviceInfo, if it has any.
    cl_device_info first_query, last_query;
    cl_int (*info)(const struct device_info *info, const struct query *query);
};

// Each is defined beside its functions.
extern const struct extension NVIDIA_QUERY_EXTENSION, UUID_EXTENSION, PCI_EXTENSION, DEVICE_ADDRESS_EXTENSION,
    USM_EXTENSION, CUDA_SHARING_EXTENSION, CUDA_CODE_EXTENSION, HOST_FUNCTIONS_EXTENSION, COMMAND_BUFFER_EXTENSION,
    MUTABLE_DISPATCH_EXTENSION;

// These are for the `weft` command of the same build, and no device lists them.
extern const struct extension TOOLS_EXTENSION, PORTABILITY_EXTENSION;

// The two return null if there is none.
const struct extension *extension_with_query(cl_device_info name);
void *extension_function(const char *name);
