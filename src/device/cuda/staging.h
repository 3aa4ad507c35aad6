// Copies that the host's threads take through pinned blocks.
#pragma once

#include "device/cuda/gpu.h"

bool staging_submit(struct work *work);
bool gpu_assist(struct work *work);

bool gpu_can_copy_from(cl_device_id device, cl_device_id other);
