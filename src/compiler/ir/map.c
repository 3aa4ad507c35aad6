// Open addressing with linear probing and multiplicative hashing (Knuth, The Art of Computer Programming, 6.4).
#include "compiler/ir/map.h"

enum { FIRST_CAPACITY = 16 };

struct map_entry {
    const void *key;
    void *value;
};

// The key's entry, or the empty one where it belongs.
static struct map_entry *find(const struct map *map, const void *key) {
    size_t mask = map->capacity - 1;
    size_t i = ((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32) & mask;
    while (map->entries[i].key && map->entries[i].key != key) i = (i + 1) & mask;
    return &map->entries[i];
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = max_size(2 * old.capacity, FIRST_CAPACITY);
    map->entries = job_allocate(map->job, map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key) *find(map, old.entries[i].key) = old.entries[i];
}

void *map_get(const struct map *map, const void *key) { return map->count ? find(map, key)->value : NULL; }

void map_put(struct map *map, const void *key, void *value) {
    if (2 * map->count >= map->capacity) grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (struct map_entry){key, value};
}

bool map_add(struct map *map, void *key) {
    if (map_get(map, key)) return false;
    map_put(map, key, key);
    return true;
}
