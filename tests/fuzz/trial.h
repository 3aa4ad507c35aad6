// What a seed stands for: a kernel that is well defined, free of races and sure to end, and how it is run.
#pragma once

#include "base/text.h"
#include "fuzz/reference/reference.h"

// RESULTS and IGNORED have a record for each work-item, COUNTERS has COUNTER_COUNT, and the other buffers have `n`.
// What a kernel stores in IGNORED is not checked.
// clang-format off
enum {
    INPUT_0, INPUT_1, INPUT_2, OUTPUT_0, OUTPUT_1, SWEPT, COUNTERS, RESULTS, IGNORED, STRUCTS_IN, STRUCTS_OUT,
    BUFFER_COUNT,
    PICTURE = BUFFER_COUNT, CANVAS, MEMORY_COUNT
};
// clang-format on
enum { COUNTER_COUNT = 64, MAX_LAUNCHES = 12, AUTOMATIC_WIDTH = 0 };

extern const char *const memory_names[MEMORY_COUNT];

static inline bool is_input(unsigned memory) { return memory < OUTPUT_0 || memory == STRUCTS_IN || memory == PICTURE; }

// The records lie against the guard pages below them, or against those above.
enum side { LOW_SIDE, HIGH_SIDE };

struct launch {
    struct range range;
    int32_t n;     // at least 1, and at most the number of work-items
    int32_t reach; // from 0 to 9
    int32_t stop;  // 0 or 1
    uint32_t edge; // just below 2^31 or 2^32
    unsigned sampler, side;
    unsigned aliased; // INPUT_2 is the buffer OUTPUT_1
};

// What a driver reads from the environment, once for a process.
enum { FORCED_VARIANTS = 1, STREAMING = 2, SETTINGS_COUNT = 4 };

// Text that may give way to `stand_in` and leave the kernel well defined.
struct piece {
    size_t start, end;
    const char *stand_in;
};

// The kernel is the last function, and its parameters are known by their names: `memory_names`, those of a launch's
// numbers, `given` for a struct, and `in0_start` and so on for the index at which a buffer's records start.
struct trial {
    uint64_t seed; // also of the data
    unsigned settings, width;
    unsigned version;             // of OpenCL C: 120 or 300
    unsigned reloaded;            // the program is built again from its binary
    bool is_inexact;              // it calls functions such as `log`, so width 1 stands in for the reference
    unsigned lanes[BUFFER_COUNT]; // the elements in a record
    struct image picture, canvas; // the canvas is as high as `n` pixels need
    unsigned dimensions, launch_count;
    struct launch launches[MAX_LAUNCHES];
    struct text source;
    struct piece *pieces; // each before those within it
    size_t piece_count;
};

// ---- trial.c ----

// The features that every kernel has, and those that none has.
struct bias {
    uint64_t with, without;
};

// Returns zero for an unknown name.
uint64_t find_feature(const char *name);

unsigned settings_of_seed(uint64_t seed);
struct trial make_trial(uint64_t seed, struct bias bias);
void free_trial(struct trial *trial);

// ---- trial_file.c ----

// The source, after comments that hold all else but the pieces.
void print_trial(struct trial *trial);
bool read_trial(const char *path, struct trial *trial);
