// Copies of a box of bytes between two memories.
#pragma once

#include "base/common.h"

// A place is a memory that can hold a copy of a buffer: the host's, or one GPU's.
enum { HOST_PLACE = 0, MAX_PLACES = 32 };

struct location {
    char *address; // of the box's first byte
    size_t row_pitch, slice_pitch;
    unsigned place;
};

struct copy {
    struct location to, from;
    size_t region[3]; // bytes, rows, slices; none is zero
};

static inline size_t region_size(const size_t region[3]) { return region[0] * region[1] * region[2]; }

// The bytes from a box's first to just past its last.
static inline size_t region_extent(const size_t region[3], size_t row_pitch, size_t slice_pitch) {
    return (region[2] - 1) * slice_pitch + (region[1] - 1) * row_pitch + region[0];
}

// The same copy in two legs, by way of a block of host memory in which the box has no gaps.
struct relay {
    struct copy first, second;
};

struct relay copy_relay(const struct copy *copy, char *block);

// Joins rows, and slices, that follow each other without a gap on both sides.
void copy_simplify(struct copy *copy);

// A copy falls into smaller boxes of at most `limit` bytes each.
size_t copy_piece_count(const struct copy *copy, size_t limit);
struct copy copy_piece(const struct copy *copy, size_t limit, size_t index);

// Both sides are host memory. The bytes of a copy that is part of a `large` one bypass the caches.
void copy_on_host(const struct copy *copy, bool large);

// Where bypassing starts to pay: the destination would not stay in the caches anyway.
#define LARGE_COPY (16 * MIB)
