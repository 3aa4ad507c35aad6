// Targets for CPUs of the architecture that Weft runs on. Its folder in simd/ defines these.
#pragma once

#include "compiler/target/target.h"

// This machine's processor, or the level that WEFT_CPU_TARGET names.
struct target simd_host_target(void);

// Returns false if the architecture has no level of that name.
bool simd_level_target(const char *name, struct target *target);

// The names of the levels, for a message.
extern const char SIMD_LEVEL_NAMES[];
