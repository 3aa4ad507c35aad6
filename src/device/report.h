// The block in which a running kernel leaves what it printed, and whether it faulted.
#pragma once

#include "device/device.h"

cl_int report_create(cl_device_id device, struct kernel_report **report);
void report_free(cl_device_id device, struct kernel_report *report);

// Writes a finished kernel's output to standard output, and returns its fault.
cl_int report_deliver(const struct kernel_report *report);
