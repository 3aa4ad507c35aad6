#include "device/cuda/missing.h"

#include "base/copy.h"
#include "base/log.h"

// The search tries no more GPUs than there are places.
static struct missing_gpu noted[MAX_PLACES];
static size_t noted_count;

void note_missing(struct missing_gpu missing) {
    if (missing.ordinal == ALL_GPUS)
        log_message(LOG_INFO, "no GPU: %s", failure_reason());
    else
        log_message(LOG_INFO, "GPU %d is left out: %s", missing.ordinal, failure_reason());
    log_escape(&missing.reason, failure_reason());
    noted[noted_count++] = missing;
}

const struct missing_gpu *missing_gpus(size_t *count) {
    *count = noted_count;
    return noted;
}
