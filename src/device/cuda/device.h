// The GPU device, on CUDA.
#pragma once

#include "device/device.h"

extern const struct driver CUDA_DRIVER;
