#include "core/validity.h"

#include <stdlib.h>
#include <string.h>

cl_int validity_init(struct validity *validity, size_t size, place_set places) {
    enum { FIRST_CAPACITY = 4 };
    *validity = (struct validity){malloc(FIRST_CAPACITY * sizeof(struct segment)), 1, FIRST_CAPACITY};
    if (!validity->segments) return OUT_OF_MEMORY();
    validity->segments[0] = (struct segment){size, places};
    return CL_SUCCESS;
}

void validity_free(struct validity *validity) { free(validity->segments); }

static size_t index_at(const struct validity *validity, size_t offset) {
    size_t low = 0, high = validity->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (validity->segments[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct segment validity_at(const struct validity *validity, size_t offset) {
    return validity->segments[index_at(validity, offset)];
}

static cl_int reserve(struct validity *validity, size_t count) {
    if (count <= validity->capacity) return CL_SUCCESS;
    struct segment *grown = realloc(validity->segments, 2 * count * sizeof *grown);
    if (!grown) return OUT_OF_MEMORY();
    validity->segments = grown;
    validity->capacity = 2 * count;
    return CL_SUCCESS;
}

cl_int validity_set(struct validity *validity, size_t start, size_t end, place_set places) {
    // The segments that hold the bytes just outside the range are rewritten with it, so that equal neighbours merge.
    size_t first = index_at(validity, start ? start - 1 : 0);
    size_t last = index_at(validity, end);
    struct segment before = validity->segments[first], after = validity->segments[last];

    struct segment replacement[3];
    size_t count = 0;
    if (start > 0 && before.places != places) replacement[count++] = (struct segment){start, before.places};
    if (after.end > end && after.places != places) {
        replacement[count++] = (struct segment){end, places};
        replacement[count++] = after;
    } else {
        replacement[count++] = (struct segment){after.end, places};
    }

    size_t rest = validity->count - last - 1;
    TRY(reserve(validity, first + count + rest));
    if (first + count != last + 1)
        memmove(&validity->segments[first + count], &validity->segments[last + 1], rest * sizeof(struct segment));
    memcpy(&validity->segments[first], replacement, count * sizeof(struct segment));
    validity->count = first + count + rest;
    return CL_SUCCESS;
}
