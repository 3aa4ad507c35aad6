// The library routines that LLVM's back end calls for what a processor has no instruction for.
#pragma once

#include "base/common.h"

struct routine {
    const char *name;
    void *address;
};

extern const struct routine ROUTINES[];
extern const size_t ROUTINE_COUNT;
