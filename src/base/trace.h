// The timeline that WEFT_TRACE asks for, in the JSON trace format that Perfetto reads.
#pragma once

#include "base/common.h"

bool trace_enabled(void);

// Records that the calling thread spent the time from `start` (a clock_now value) until now in `name`.
void trace_call(const char *category, const char *name, uint64_t start);
