#include "device/cpu/cohorts.h"

#include <string.h>

// In place of a barrier's number, a parked work-item has this and the place of its cohort in the queue.
#define PARKED (UINT32_C(1) << 31)

uint32_t find_stragglers(const uint32_t *waits_at, uint32_t items, uint32_t barrier) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < items; i++) found |= waits_at[i] && waits_at[i] != barrier;
    return found;
}

static void relabel(uint32_t *waits_at, uint32_t items, uint32_t from, uint32_t to) {
    for (uint32_t i = 0; i < items; i++) waits_at[i] = waits_at[i] == from ? to : waits_at[i];
}

uint32_t switch_cohort(uint32_t *waits_at, uint32_t items, struct cohort_queue *queue, char *records, uint32_t size) {
    size_t stride = COHORT_RECORD_SIZE(size);
    uint32_t barrier;
    for (uint32_t i = 0; i < items; i++) {
        if (!(barrier = waits_at[i]) || barrier & PARKED) continue;
        uint32_t place = (queue->first + queue->count++) % items;
        memcpy(records + place * stride, &barrier, sizeof barrier);
        memcpy(records + place * stride + sizeof barrier, queue->uniforms, size);
        relabel(waits_at, items, barrier, PARKED | place);
    }
    const char *oldest = records + queue->first * stride;
    memcpy(&barrier, oldest, sizeof barrier);
    memcpy(queue->uniforms, oldest + sizeof barrier, size);
    relabel(waits_at, items, PARKED | queue->first, barrier);
    queue->first = (queue->first + 1) % items;
    queue->count--;
    return barrier;
}
