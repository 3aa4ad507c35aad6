// A hash table from pointers to pointers, in a job's arena. Start with `{job}`.
#pragma once

#include "compiler/llvm/job.h"

struct map {
    struct job *job;
    struct map_entry *entries;
    size_t count, capacity;
};

// Null for a key that was never put. Keys are not null.
void *map_get(const struct map *map, const void *key);
void map_put(struct map *map, const void *key, void *value);
// For a map that serves as a set. Returns whether the key is new.
bool map_add(struct map *map, void *key);
