// Batches as CUDA graphs.
#pragma once

#include "device/cuda/gpu.h"

bool gpu_can_batch(const struct work *work);
cl_int gpu_prepare_batch(cl_device_id device, struct batch *batch);
cl_int issue_batch(const struct batch *batch, CUstream stream);
