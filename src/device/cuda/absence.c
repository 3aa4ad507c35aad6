#include "device/cuda/absence.h"

#include "base/copy.h"
#include "base/log.h"

// The search tries no more GPUs than there are places.
static struct absence noted[MAX_PLACES];
static size_t noted_count;

void absence_note(struct absence absence) {
    if (absence.ordinal == ALL_GPUS)
        log_message(LOG_INFO, "no GPU: %s", failure_reason());
    else
        log_message(LOG_INFO, "GPU %d is left out: %s", absence.ordinal, failure_reason());
    log_escape(&absence.reason, failure_reason());
    noted[noted_count++] = absence;
}

const struct absence *absences_noted(size_t *count) {
    *count = noted_count;
    return noted;
}
