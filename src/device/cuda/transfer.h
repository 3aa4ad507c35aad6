// Copies and fills in a stream.
#pragma once

#include "device/cuda/gpu.h"

cl_int issue_copy(const struct gpu *gpu, const struct copy *copy, CUstream stream);
cl_int issue_transfer(const struct gpu *gpu, const struct work *work, CUstream stream);
cl_int issue_fill(const struct fill *fill, CUstream stream);

// The bytes of a pattern longer than four that are set a word at a time, with a stride.
#define LONGEST_STRIDED_FILL (256 * KIB)

// The bytes of a copy that CUDA can take as one box, and a copy that is no larger than that as such a box.
size_t largest_box(const struct gpu *gpu, const struct copy *copy);
CUDA_MEMCPY3D describe_box(const struct copy *copy);
