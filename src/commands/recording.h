// A list of commands that were built but not enqueued, and the order among them.
#pragma once

#include "schedule/command.h"

struct recorded {
    struct command *model; // retained; null for a launch that lacks arguments
    uint64_t version;      // changes when the model is replaced
    cl_uint *after;        // the earlier items that it waits for, in ascending order
    cl_uint after_count;
};

struct recording {
    struct recorded *items;
    cl_uint count, capacity;
};

// Retains the item's model and copies its list, which may be in any order and have duplicates.
cl_int recording_add(struct recording *recording, struct recorded item);

// Leaves it empty. No lock may be held.
void recording_free(struct recording *recording);
