// Lists the blocks that a thread allocates, so that they can be freed when their owners cannot be destroyed.
// The library's calls of malloc and its kin come here through hooks.c. Each thread has a tracker of its own.
#pragma once

#include "base/common.h"

// New blocks are listed while the tracker has been resumed more often than paused. Nothing that outlives the tracker
// may point to those.
void tracking_resume(void);
void tracking_pause(void);
bool tracking_is_on(void);

// A null block is ignored. So is one for which the tracker has no room, which is then lost at worst.
void track_block(void *block, size_t size);

// Returns whether the block was listed.
bool untrack_block(void *block);

// Frees the blocks that are still listed.
void free_tracked_blocks(void);

// Ends the listing and forgets every block. Returns the sum of all sizes that were ever added.
size_t tracking_end(void);
