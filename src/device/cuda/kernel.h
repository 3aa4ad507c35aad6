// A kernel that a GPU has loaded.
#pragma once

#include "device/cuda/gpu.h"

struct gpu_kernel {
    struct loaded_kernel base;
    struct gpu *gpu;
    CUmodule module;
    CUfunction function;
    bool may_start_early;
};

// These two need the GPU's context current. The first leaves what NVIDIA's assembler has to say in `errors`. The second
// finds the limits of a kernel that has its function, and lets it have all the shared memory that there is.
enum { ASSEMBLER_ERRORS_SIZE = 8 * KIB };
CUresult module_load(const void *image, char errors[ASSEMBLER_ERRORS_SIZE], CUmodule *module);
cl_int kernel_configure(struct gpu *gpu, struct gpu_kernel *kernel, size_t *static_shared);

// A launch as CUDA sees it, whether it goes into a stream or into a graph.
struct grid {
    CUDA_KERNEL_NODE_PARAMS kernel; // its parameters last only while it is visited
    bool may_start_early;
};

typedef cl_int grid_visitor(const struct grid *grid, void *data);

// Visits the grids of all pieces in order, and stops at the first error.
cl_int visit_grids(const struct gpu *gpu, const struct launch *launch, grid_visitor *visit, void *data);
