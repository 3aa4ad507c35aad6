// Memory and streams that are the application's.
#pragma once

#include "device/cuda/gpu.h"

extern const struct sharing_ops GPU_SHARING;
