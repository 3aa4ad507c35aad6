// Keeps the cache's folder within WEFT_CACHE_SIZE.
#pragma once

#include "base/common.h"

// Follows the digits of the key in an entry's name. No other file is ever removed, but for the entries' drafts.
#define ENTRY_SUFFIX ".weft"
#define DRAFT_SUFFIX ".XXXXXX"

bool entry_may_be_written(size_t size);

// The file that counts what the folder holds, for the caller to close, or -1. These two set errno when they fail.
int ledger_open(const char *folder);

// Counts an entry that is about to be written, and removes others if the folder would be too full.
bool ledger_make_room(int ledger, const char *folder, size_t size);

// These set errno when they fail. Clearing removes the entries and the ledger.
bool folder_measure(const char *folder, size_t *entries, size_t *size);
bool folder_clear(const char *folder);
