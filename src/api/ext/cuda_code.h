// The rules for kernels that were made from CUDA's code.
#pragma once

#include "commands/transfer.h"

// Checks that a range, which is otherwise valid and may lack its local size, is one grid that the kernel can run.
cl_int check_foreign_range(const struct kernel_description *kernel, cl_device_id device, const struct range *range);
