// What a seed stands for: a kernel that is well defined, free of races and sure to end, and its launches.
#pragma once

#include "base/text.h"

enum element { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE };

struct type {
    enum element element;
    unsigned lanes;
};

static inline size_t element_size(enum element element) {
    return element == FLOAT ? 4 : element == DOUBLE ? 8 : (size_t)1 << element / 2;
}

// The inputs come first, and are read-only. RESULTS has a record for each work-item, COUNTERS has COUNTER_COUNT, and
// the others have `n`.
enum { INPUT_0, INPUT_1, INPUT_2, OUTPUT_0, OUTPUT_1, SWEPT, COUNTERS, RESULTS, BUFFER_COUNT };
enum { COUNTER_COUNT = 64, MAX_LAUNCHES = 6 };

extern const char *const buffer_names[BUFFER_COUNT];

struct launch {
    size_t offset[3], global[3];
    size_t local[3]; // zero leaves the choice to the driver
    int32_t n;       // at least 1, and at most the number of work-items
    int32_t reach;   // from 0 to 9
    uint32_t edge;   // just below 2^31 or 2^32
};

static inline size_t volume(const size_t sizes[3]) { return sizes[0] * sizes[1] * sizes[2]; }

// The kernel is named `test`. It takes each buffer, then n, reach and edge, then for each buffer the index of the
// element at which its records start.
struct trial {
    uint64_t seed;
    struct text source;
    struct type records[BUFFER_COUNT];
    unsigned dimensions, launch_count;
    struct launch launches[MAX_LAUNCHES];
};

// A portable trial has no floating point and no recursion, so every driver must give the same result.
// The caller frees `source`.
struct trial make_trial(uint64_t seed, bool portable);
