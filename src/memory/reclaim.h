// Waits for memory that the application has released, and that commands still hold.
#pragma once

#include "base/common.h"

// These bracket the time from the release of some storage until it has been freed. Of it, so much is host memory.
void reclaim_expect(size_t host_bytes);
void reclaim_arrived(size_t host_bytes);

// The waiting of one allocation. Zero-initialise it.
struct reclaim {
    uint64_t arrivals; // that it has seen
    uint64_t horizon;  // the serial number of the last command that this round waits for
    unsigned rounds;
    bool is_over;
};

// To be called after each failed attempt. Returns whether to try again, having waited until that may help.
bool reclaim_wait(struct reclaim *reclaim);

// For host memory that no device refuses, where Linux would kill the process: waits while much of it is to be freed.
void reclaim_excess(void);
