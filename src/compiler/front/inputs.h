// What a compilation found outside its source and options, and so what has to be the same for its result to hold.
#pragma once

#include "base/record.h"
#include "compiler/llvm/clang/clang.h"

// Zero-initialise it.
struct inputs {
    // A record of each path that Clang tried, as it spelt it, and of what was there. Those where it found nothing show
    // when a new header hides another. Relative ones stay so, and are tried again from whatever folder is then current.
    struct text paths;
    bool is_unrepeatable; // it read the clock, or something other than a file
};

void inputs_add(struct inputs *inputs, const struct clang_finding *finding);

bool inputs_still_hold(struct blob paths);
