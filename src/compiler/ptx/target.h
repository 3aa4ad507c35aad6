// Targets for NVIDIA's GPUs.
#pragma once

#include "compiler/target/target.h"

// The capability is 90 for 9.0. A card newer than LLVM knows gets the newest PTX that it can run. The version of CUDA
// is the driver's, as 12040 for 12.4, and bounds that of the PTX.
struct target ptx_target(unsigned capability, unsigned cuda_version);

static inline unsigned ptx_capability(const struct target *target) { return target->processor.version; }
static inline unsigned ptx_cuda_version(const struct target *target) { return target->processor.driver_version; }

// The first version of CUDA that knows a compute capability, or 0 if the compiler does not know it.
unsigned first_cuda_version(unsigned compute_capability);
