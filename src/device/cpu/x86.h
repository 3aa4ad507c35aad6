// All that the CPU device knows of x86-64.
#pragma once

#include "device/device.h"

// Of this machine's processor, or of the lesser one that WEFT_CPU_TARGET names.
struct target host_target(void);

// For x86-64, x86-64-v2, x86-64-v3 or x86-64-v4. Returns false for any other name.
bool cpu_level_target(const char *name, struct target *target);
