// Runs trials on the first CPU device of the first platform.
#pragma once

#include "fuzz/trial.h"

enum { AUTOMATIC_WIDTH = 0 };

// Each launch runs twice: with the records against the guard pages below them, and against those above.
enum side { LOW_SIDE, HIGH_SIDE, SIDE_COUNT };

// The pages of each output after each run, with one bit pattern for all NaNs.
struct outcome {
    struct snapshot {
        struct blob pages;
        unsigned launch, buffer;
        size_t start; // the element at which the records start
    } snapshots[MAX_LAUNCHES * SIDE_COUNT * (BUFFER_COUNT - OUTPUT_0)];
    unsigned count;
};

// These two end the process with a message if the driver reports an error.
void open_device(void);
struct outcome execute(const struct trial *trial, unsigned width);

// Describes the first difference, if there is one.
bool outcomes_differ(const struct trial *trial, const struct outcome *got, const struct outcome *expected,
                     struct text *description);
uint64_t outcome_checksum(const struct outcome *outcome);
void free_outcome(struct outcome *outcome);
