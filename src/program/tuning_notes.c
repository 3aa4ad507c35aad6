#include "program/tuning_notes.h"

#include "program/code.h"
#include "program/tuning_facts.h"

#include <string.h>

enum { MOST_WINNERS = 8 };

// Newest first.
static size_t read_winners(struct build *build, size_t kernel, struct launch_facts winners[MOST_WINNERS]) {
    return code_read_notes(build, kernel, winners, MOST_WINNERS * sizeof *winners) / sizeof *winners;
}

void notes_add_winner(struct build *build, size_t kernel, const struct launch_facts *winner) {
    struct launch_facts winners[1 + MOST_WINNERS] = {*winner};
    size_t count = 1 + read_winners(build, kernel, winners + 1);
    code_write_notes(build, kernel, winners, min_size(count, MOST_WINNERS) * sizeof *winners);
}

bool notes_find_winner(struct build *build, size_t kernel, struct launch_facts *facts) {
    struct launch_facts winners[MOST_WINNERS];
    size_t count = read_winners(build, kernel, winners);
    for (const struct launch_facts *winner = winners; winner < winners + count; winner++) {
        if (memcmp(winner, facts, offsetof(struct launch_facts, strong)) != 0) continue;
        if (!facts_hold(&winner->strong, &facts->strong)) continue;
        facts_keep(&facts->strong, winner->strong.known);
        facts->strong.tactic = winner->strong.tactic;
        return true;
    }
    return false;
}
