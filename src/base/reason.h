// Keeps a failure's reason across work that may replace it, such as a callback that calls OpenCL.
#pragma once

#include "base/error.h"

#include <string.h>

struct saved_reason {
    char text[MAX_REASON];
};

static inline void save_reason(struct saved_reason *saved) {
    memcpy(saved->text, failure_reason(), strlen(failure_reason()) + 1);
}

static inline void restore_reason(const struct saved_reason *saved) { set_reason("%s", saved->text); }
