// The disk cache: bytes under a key, shared by all of a user's processes. Any thread may call these, and none fails:
// what cannot be stored or trusted is not found. docs/cache.md describes the folder.
#pragma once

#include "base/hash.h"

bool cache_is_on(void);

// The caller frees the content.
bool cache_read(struct hash key, struct blob *content);
void cache_write(struct hash key, const void *content, size_t size);
