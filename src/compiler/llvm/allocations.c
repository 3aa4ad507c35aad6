// The list is a hash table with linear probing.
#include "compiler/llvm/allocations.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

static _Thread_local struct tracker {
    int level;
    void **slots;
    size_t count, capacity, bytes;
} tracker;

void tracking_resume(void) { tracker.level++; }
void tracking_pause(void) { tracker.level--; }
bool tracking_is_on(void) { return tracker.level > 0; }

static size_t home_of(const struct tracker *table, const void *block) {
    return ((uintptr_t)block * 0x9e3779b97f4a7c15 >> 32) & (table->capacity - 1);
}

// The block's slot, or the empty one that it would take.
static size_t find(const struct tracker *table, const void *block) {
    size_t at = home_of(table, block);
    while (table->slots[at] && table->slots[at] != block) at = (at + 1) & (table->capacity - 1);
    return at;
}

// Meanwhile the thread has an empty tracker, which keeps the table's own memory out of it.
static bool grow(void) {
    struct tracker old = tracker, new = tracker;
    tracker = (struct tracker){0};
    new.capacity = max_size(4 * old.capacity, FIRST_CAPACITY);
    new.slots = calloc(new.capacity, sizeof *new.slots);
    for (size_t i = 0; new.slots && i < old.capacity; i++)
        if (old.slots[i]) new.slots[find(&new, old.slots[i])] = old.slots[i];
    if (new.slots) free(old.slots);
    tracker = new.slots ? new : old;
    return new.slots;
}

void track_block(void *block, size_t size) {
    struct tracker *table = &tracker;
    if (!block || (2 * table->count >= table->capacity && !grow())) return;
    table->slots[find(table, block)] = block;
    table->count++;
    table->bytes += size;
}

// Later blocks move into the gap, unless that would put them before their homes.
bool untrack_block(void *block) {
    struct tracker *table = &tracker;
    if (!table->count) return false;
    size_t gap = find(table, block), mask = table->capacity - 1;
    if (!table->slots[gap]) return false;
    for (size_t at = (gap + 1) & mask; table->slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at])) & mask) < ((at - gap) & mask)) continue;
        table->slots[gap] = table->slots[at];
        gap = at;
    }
    table->slots[gap] = NULL;
    table->count--;
    return true;
}

void free_tracked_blocks(void) {
    tracker.count = 0;
    for (size_t i = 0; i < tracker.capacity; i++) {
        free(tracker.slots[i]);
        tracker.slots[i] = NULL;
    }
}

size_t tracking_end(void) {
    struct tracker old = tracker;
    tracker = (struct tracker){0};
    free(old.slots);
    return old.bytes;
}
