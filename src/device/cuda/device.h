// The GPU device, on CUDA.
#pragma once

#include "device/device.h"

extern const struct driver CUDA_DRIVER;

// It needs no such card to be present.
struct target gpu_target(unsigned compute_capability, unsigned cuda_version);
