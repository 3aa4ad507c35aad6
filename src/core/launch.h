// The parts of building a kernel's command.
#pragma once

#include "core/command.h"

// For a launch that leaves the choice open.
void choose_local_size(const struct device_info *info, const size_t global[3], size_t local[3]);

// Each of these two sets the facts that it knows, and leaves the others.
void describe_range(cl_device_id device, const struct range *range, struct launch_info *info,
                    struct launch_facts *facts);
cl_int bind_arguments(struct command *command, cl_kernel kernel, struct launch_facts *facts);

// The fact `streams`, of a launch that has its range and its accesses.
bool launch_streams(const struct command *command);
