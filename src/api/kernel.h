// What the queries about a kernel on one device share.
#pragma once

#include "api/query.h"
#include "core/kernel.h"

// Checks both handles. A null device becomes the program's only one.
cl_int find_device_kernel(cl_kernel kernel, cl_device_id *device, const struct device_kernel **built);

// The limits need the kernel's code, so the first call generates it.
cl_int find_kernel_limits(const struct device_kernel *built, struct kernel_limits *limits);
