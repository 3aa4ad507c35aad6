// A device's extensions and OpenCL C features, in the forms that queries ask for.
#pragma once

#include "api/query.h"
#include "core/device.h"

// Whether the device lists an extension or a feature.
bool device_lists(cl_device_id device, const char *name);

cl_int answer_extensions(const struct query *query, cl_device_id device);
cl_int answer_versioned_extensions(const struct query *query, cl_device_id device);
cl_int answer_features(const struct query *query, cl_device_id device);
