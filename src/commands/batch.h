// Commands that were built but not enqueued, and the batches that neighbours among them are joined into.
#pragma once

#include "schedule/command.h"

// ---- Recordings ----

// A list of commands that were built but not enqueued, and the order among them.

struct recorded {
    struct command *prototype; // retained; null for a launch that lacks arguments
    uint64_t version;          // changes when the prototype is replaced
    cl_uint *after;            // the earlier items that it waits for, in ascending order
    cl_uint after_count;
};

struct recording {
    struct recorded *items;
    size_t count, capacity;
};

// Retains the item's prototype and copies its list, which may be in any order and have duplicates.
cl_int recording_add(struct recording *recording, struct recorded item);

// Leaves it empty. No lock may be held.
void recording_free(struct recording *recording);

// ---- Batches ----

// Fills an empty `schedule` with the commands of one replay, in which neighbours are joined into batches where the
// queue's device can. `old` is the schedule from before an update, or empty. The caller frees both, even on failure.
cl_int schedule_batches(cl_command_queue queue, const struct recording *recorded, const struct recording *old,
                        struct recording *schedule);
