// Why GPUs are missing from the platform, as the search for them found. The `weft` command turns that into advice.
#pragma once

#include "base/error.h"
#include "base/text.h"

enum absence_cause {
    ABSENCE_OTHER,
    ABSENCE_TURNED_OFF, // by WEFT_CUDA_DEVICES
    ABSENCE_NO_LIBRARY,
    ABSENCE_OLD_DRIVER,
    ABSENCE_NO_START,
    ABSENCE_NO_SUCH_ORDINAL,
    ABSENCE_OLD_CARD,
};

enum { ALL_GPUS = -1 };

struct absence {
    int ordinal; // CUDA's, or ALL_GPUS
    enum absence_cause cause;
    int cuda_error;     // with which CUDA did not start
    struct text reason; // fit for a terminal
};

// Returns the status of a step of the search. If that is an error, the cause becomes the absence's.
static inline cl_int blame(struct absence *absence, enum absence_cause cause, cl_int status) {
    if (status != CL_SUCCESS) absence->cause = cause;
    return status;
}

// Keeps an absence, and gives it the calling thread's reason.
void absence_note(struct absence absence);

const struct absence *absences_noted(size_t *count);
