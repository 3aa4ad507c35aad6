// The checking mode: the origins of the pointers that the calling thread's work-items have put in memory. A slot is the
// address at which a pointer lies; nothing is ever kept for slot 0.
#pragma once

#include "compiler/checking.h"

void keep_origin(uint64_t slot, const char *pointer, uint64_t start, uint64_t size, const char *name);

// Of a pointer that has been read from the slot. If none was kept for it, its address is all there is to go by.
void recall_origin(uint64_t slot, const char *pointer, struct origin *origin);

// Follows a memmove. With `from` 0, it forgets those at `to`.
void copy_origins(uint64_t to, uint64_t from, uint64_t size);

void forget_origins(void);
