// Lists the blocks that a thread allocates, so that they can be freed when their owners cannot be destroyed.
// The library's calls of malloc and its kin come here through hooks.c. Each thread has a ledger of its own.
#pragma once

#include "base/common.h"

// New blocks are listed while the ledger has been resumed more often than paused. Nothing that outlives the ledger
// may point to those.
void ledger_resume(void);
void ledger_pause(void);
bool ledger_is_listing(void);

// A null block is ignored. So is one for which the ledger has no room, which is then lost at worst.
void ledger_add(void *block, size_t size);

// Returns whether the block was listed.
bool ledger_remove(void *block);

// Frees the blocks that are still listed.
void ledger_free_blocks(void);

// Ends the listing and forgets every block. Returns the sum of all sizes that were ever added.
size_t ledger_close(void);
