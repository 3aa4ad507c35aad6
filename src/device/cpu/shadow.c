// The table has one place for each slot, which others share, and an entry counts only while its slot still holds the
// same pointer. So whatever is lost, or written behind the table's back, leaves an origin unknown rather than wrong.
#include "device/cpu/shadow.h"

#include "commands/bounds.h"
#include "device/cpu/checking.h"

#include <stdlib.h>

enum { ENTRY_COUNT = 65521 }; // a prime, so that no usual stride crowds into a few entries
enum { SLOT_SIZE = sizeof(void *) };

struct entry {
    uint64_t slot;
    const char *pointer;
    struct origin origin;
};

static _Thread_local struct entry *table; // null until something is kept

static struct entry *place_of(uint64_t slot) { return &table[slot / SLOT_SIZE % ENTRY_COUNT]; }

static struct entry *find(uint64_t slot) {
    return table && slot && place_of(slot)->slot == slot ? place_of(slot) : NULL;
}

void keep_origin(uint64_t slot, const char *pointer, uint64_t start, uint64_t size, const char *name) {
    if (!table && !(table = calloc(ENTRY_COUNT, sizeof *table))) abandon_work(OUT_OF_MEMORY());
    *place_of(slot) = (struct entry){slot, pointer, {start, size, name}};
}

void recall_origin(uint64_t slot, const char *pointer, struct origin *origin) {
    const struct entry *entry = find(slot);
    *origin = entry && entry->pointer == pointer ? entry->origin : origin_at(running_bounds()->context, pointer);
}

static void copy_entry(uint64_t to, uint64_t from) {
    struct entry *source = find(from), *old = find(to);
    if (source)
        *place_of(to) = (struct entry){to, source->pointer, source->origin};
    else if (old)
        old->slot = 0;
}

void copy_origins(uint64_t to, uint64_t from, uint64_t size) {
    uint64_t count = table ? size / SLOT_SIZE : 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = (to < from ? i : count - 1 - i) * SLOT_SIZE;
        copy_entry(to + offset, from ? from + offset : 0);
    }
}

void forget_origins(void) {
    free(table);
    table = NULL;
}
