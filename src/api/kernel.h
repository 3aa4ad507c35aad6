// What the queries about a kernel on one device share.
#pragma once

#include "api/query.h"
#include "program/kernel.h"

// Checks both handles, and that the kernel is built for the device. A null device becomes the program's only one.
cl_int check_kernel_device(cl_kernel kernel, cl_device_id *device);

// The limits need the kernel's code, so the first call generates it.
cl_int find_kernel_limits(const struct device_kernel *built, struct kernel_limits *limits);
