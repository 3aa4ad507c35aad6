// Decides from the times of an application's launches whether one code is faster than another.
#pragma once

#include "base/common.h"

enum { MOST_TRIAL_TIMES = 32 }; // of each code

// Zero-initialise it.
struct trial {
    struct trial_side {
        unsigned count;
        bool is_warm;
        float items[MOST_TRIAL_TIMES], time_per_item[MOST_TRIAL_TIMES];
    } sides[2]; // the incumbent's, then the candidate's
};

enum verdict { VERDICT_OPEN, VERDICT_FASTER, VERDICT_NOT_FASTER };

// Adds a launch, and returns what is known of the candidate by now.
enum verdict trial_add(struct trial *trial, bool is_candidate, double items, uint64_t time);
