// The targets of the two kinds of device. They need no such device to be present.
#pragma once

#include "compiler/compiler.h"

// For x86-64, x86-64-v2, x86-64-v3 or x86-64-v4. Returns false for any other name.
bool cpu_level_target(const char *name, struct target *target);

struct target gpu_target(unsigned compute_capability, unsigned cuda_version);
