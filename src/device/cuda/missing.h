// Why GPUs are missing from the platform, as the search for them found. The `weft` command turns that into advice.
#pragma once

#include "base/error.h"
#include "base/text.h"

enum missing_cause {
    MISSING_OTHER,
    MISSING_TURNED_OFF, // by WEFT_CUDA_DEVICES
    MISSING_NO_LIBRARY,
    MISSING_OLD_DRIVER,
    MISSING_NO_START,
    MISSING_NO_SUCH_ORDINAL,
    MISSING_OLD_CARD,
};

enum { ALL_GPUS = -1 };

struct missing_gpu {
    int ordinal; // CUDA's, or ALL_GPUS
    enum missing_cause cause;
    int cuda_error;     // with which CUDA did not start
    struct text reason; // fit for a terminal
};

// Returns the status of a step of the search. If that is an error, it records the cause.
static inline cl_int with_cause(struct missing_gpu *missing, enum missing_cause cause, cl_int status) {
    if (status != CL_SUCCESS) missing->cause = cause;
    return status;
}

// Keeps the record, with the calling thread's reason.
void note_missing(struct missing_gpu missing);

const struct missing_gpu *missing_gpus(size_t *count);
