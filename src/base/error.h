// An error is an OpenCL code that is returned, and a reason that waits on the thread until someone reports it.
#pragma once

#include "base/common.h"
#include "base/opencl.h"

#include <string.h>

enum { MAX_REASON = 512 };

// Replaces the calling thread's reason. The arguments may point into the old one.
void set_reason(const char *format, ...) PRINTF_LIKE(1);

// The calling thread's reason: empty if there is none.
const char *failure_reason(void);
void clear_reason(void);

// Evaluates to `code`, having set the reason.
#define FAIL(code, ...) (set_reason(__VA_ARGS__), (cl_int)(code))
#define OUT_OF_MEMORY() FAIL(CL_OUT_OF_HOST_MEMORY, "out of host memory")

// Returns `code` with a reason unless the condition holds.
#define REQUIRE(condition, code, ...)                                                                                  \
    do {                                                                                                               \
        if (!(condition)) return FAIL(code, __VA_ARGS__);                                                              \
    } while (0)

// Returns the call's error, if it has one.
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        cl_int tried_ = (call);                                                                                        \
        if (tried_ != CL_SUCCESS) return tried_;                                                                       \
    } while (0)

// Keeps a failure's reason across work that may replace it, such as a callback that calls OpenCL.

struct saved_reason {
    char text[MAX_REASON];
};

static inline void save_reason(struct saved_reason *saved) {
    memcpy(saved->text, failure_reason(), strlen(failure_reason()) + 1);
}

static inline void restore_reason(const struct saved_reason *saved) { set_reason("%s", saved->text); }
