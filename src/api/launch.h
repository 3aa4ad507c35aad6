// Launching a kernel, which command buffers do too.
#pragma once

#include "commands/launch.h"

// A range as the application gives it: each array may be null.
struct given_range {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

// Checks a launch on a valid queue, the kernel's handle included, and yields its range.
cl_int read_launch(cl_command_queue queue, cl_kernel kernel, const struct given_range *given, bool needs_arguments,
                   struct range *range);
