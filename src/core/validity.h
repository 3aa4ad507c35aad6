// For each byte of a buffer, the places that hold its current value.
#pragma once

#include "base/error.h"

typedef uint32_t place_set; // empty where the byte has never been written

static inline place_set only(unsigned place) { return (place_set)1 << place; }

// It starts where the one before it ends.
struct segment {
    size_t end;
    place_set places;
};

// Neighbouring segments have different places.
struct validity {
    struct segment *segments;
    size_t count, capacity;
};

cl_int validity_init(struct validity *validity, size_t size, place_set places);
void validity_free(struct validity *validity);

// The segment that holds a byte.
struct segment validity_at(const struct validity *validity, size_t offset);

// On failure nothing has changed.
cl_int validity_set(struct validity *validity, size_t start, size_t end, place_set places);
