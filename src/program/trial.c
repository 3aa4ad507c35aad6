// Compares each launch of one code with each of the other, as in Mann and Whitney's rank test (1947), so that a launch
// that was disturbed counts no more than any other. A comparison weighs more if its launches are large and alike.
#include "program/trial.h"

enum { FEWEST_TIMES = 4 };

#define LEAST_GAIN 0.01

// The square of how far the share of wins has to be from a half, with one launch a side: two standard deviations.
#define SQUARED_MARGIN 0.7

static double weight_of(double items, double other_items) {
    double smaller = items < other_items ? items : other_items;
    double likeness = smaller / (items + other_items - smaller);
    return smaller * likeness * likeness;
}

static double share_of_wins(const struct trial_side *incumbent, const struct trial_side *candidate) {
    double won = 0, total = 0;
    for (unsigned i = 0; i < incumbent->count; i++) {
        for (unsigned j = 0; j < candidate->count; j++) {
            double weight = weight_of(incumbent->items[i], candidate->items[j]);
            total += weight;
            if (candidate->time_per_item[j] < (1 - LEAST_GAIN) * incumbent->time_per_item[i]) won += weight;
        }
    }
    return won / total;
}

enum verdict trial_add(struct trial *trial, bool is_candidate, double items, uint64_t time) {
    struct trial_side *side = &trial->sides[is_candidate];
    // The first launch of new code also loads it.
    if (side->is_warm && side->count < MOST_TRIAL_TIMES) {
        side->items[side->count] = (float)items;
        side->time_per_item[side->count++] = (float)((double)time / items);
    }
    side->is_warm = true;

    size_t count = min_size(trial->sides[0].count, trial->sides[1].count);
    if (count < FEWEST_TIMES) return VERDICT_OPEN;
    double lead = share_of_wins(&trial->sides[0], &trial->sides[1]) - 0.5;
    if (lead * lead * (double)count >= SQUARED_MARGIN) return lead > 0 ? VERDICT_FASTER : VERDICT_NOT_FASTER;
    return count < MOST_TRIAL_TIMES ? VERDICT_OPEN : VERDICT_NOT_FASTER;
}
