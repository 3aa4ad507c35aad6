// The list is a hash table with linear probing.
#include "compiler/llvm/allocations.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

static _Thread_local struct ledger {
    int level;
    void **slots;
    size_t count, capacity, bytes;
} ledger;

void ledger_resume(void) { ledger.level++; }
void ledger_pause(void) { ledger.level--; }
bool ledger_is_listing(void) { return ledger.level > 0; }

static size_t home_of(const struct ledger *table, const void *block) {
    return ((uintptr_t)block * 0x9e3779b97f4a7c15 >> 32) & (table->capacity - 1);
}

// The block's slot, or the empty one that it would take.
static size_t find(const struct ledger *table, const void *block) {
    size_t at = home_of(table, block);
    while (table->slots[at] && table->slots[at] != block) at = (at + 1) & (table->capacity - 1);
    return at;
}

// Meanwhile the thread has an empty ledger, which keeps the table's own memory out of it.
static bool grow(void) {
    struct ledger old = ledger, new = ledger;
    ledger = (struct ledger){0};
    new.capacity = max_size(4 * old.capacity, FIRST_CAPACITY);
    new.slots = calloc(new.capacity, sizeof *new.slots);
    for (size_t i = 0; new.slots && i < old.capacity; i++)
        if (old.slots[i]) new.slots[find(&new, old.slots[i])] = old.slots[i];
    if (new.slots) free(old.slots);
    ledger = new.slots ? new : old;
    return new.slots;
}

void ledger_add(void *block, size_t size) {
    struct ledger *table = &ledger;
    if (!block || (2 * table->count >= table->capacity && !grow())) return;
    table->slots[find(table, block)] = block;
    table->count++;
    table->bytes += size;
}

// Later blocks move into the gap, unless that would put them before their homes.
bool ledger_remove(void *block) {
    struct ledger *table = &ledger;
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

void ledger_free_blocks(void) {
    ledger.count = 0;
    for (size_t i = 0; i < ledger.capacity; i++) {
        free(ledger.slots[i]);
        ledger.slots[i] = NULL;
    }
}

size_t ledger_close(void) {
    struct ledger old = ledger;
    ledger = (struct ledger){0};
    free(old.slots);
    return old.bytes;
}
