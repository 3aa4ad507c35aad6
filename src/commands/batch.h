// Neighbouring commands of a command buffer that a device takes as one work.
#pragma once

#include "commands/recording.h"

// It never changes, so a replay that waits is not affected by updates.
struct batch {
    struct object object;
    struct recording steps;
    cl_uint first; // the first step's position in the command buffer
    uint64_t time; // the device's own
    // What the device has made to run it, retained, or null. It passes to the batch that replaces this one after an
    // update, whose steps differ only where their versions do.
    struct object *code;
};

// Fills an empty `schedule` with the commands of one replay, in which neighbours are joined into batches where the
// queue's device can. `old` is the schedule from before an update, or empty. The caller frees both, even on failure.
cl_int schedule_batches(cl_command_queue queue, const struct recording *recorded, const struct recording *old,
                        struct recording *schedule);
