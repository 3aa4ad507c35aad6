// The strong facts of launches, as sets.
#pragma once

#include "schedule/command.h"

// All that hold for a launch in a small range, which has its arguments.
void facts_observe(const struct command *command, struct strong_facts *facts);

// A bit for each fact that both know, with one value.
uint32_t facts_agreed(const struct strong_facts *a, const struct strong_facts *b);

static inline bool facts_hold(const struct strong_facts *assumed, const struct strong_facts *observed) {
    return facts_agreed(assumed, observed) == assumed->known;
}

// Forgets those that have no bit in `kept`.
void facts_keep(struct strong_facts *facts, uint32_t kept);
