// Chooses a trial's launches. Each differs from the one before it in one way, which code that was compiled for that one
// has to notice.
#include "fuzz/grammar.h"

// At most 256 work-items, and often just around a vector's width.
static void choose_local_size(const struct scope *scope, size_t local[3]) {
    static const size_t lines[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 64, 65, 100, 128, 256};
    static const size_t planes[][2] = {{8, 8}, {8, 8},  {16, 16}, {4, 4},  {32, 2}, {1, 32}, {2, 16},
                                       {3, 5}, {17, 3}, {16, 4},  {64, 1}, {9, 7},  {1, 1}};
    static const size_t boxes[][3] = {{4, 4, 4}, {4, 4, 4},  {8, 4, 2}, {2, 2, 2},  {16, 2, 2},
                                      {3, 3, 3}, {1, 1, 16}, {1, 8, 4}, {33, 1, 2}, {5, 2, 3}};
    unsigned dimensions = scope->generator->trial->dimensions;
    const size_t *sizes = dimensions == 1   ? &lines[below(scope, COUNT_OF(lines))]
                          : dimensions == 2 ? planes[below(scope, COUNT_OF(planes))]
                                            : boxes[below(scope, COUNT_OF(boxes))];
    for (unsigned axis = 0; axis < 3; axis++) local[axis] = axis < dimensions ? sizes[axis] : 1;
}

static size_t random_offset(const struct scope *scope) {
    static const size_t limits[] = {64, 1024, 2 * GIB, 4 * GIB};
    size_t limit = limits[below(scope, COUNT_OF(limits))];
    return limit - below(scope, 64);
}

// Fewer than 7919 work-items: the prime by which an address permutes them.
static void choose_range(const struct scope *scope, struct launch *launch) {
    struct range range = {.global = {1, 1, 1}};
    choose_local_size(scope, range.local);
    for (unsigned axis = 0; axis < scope->generator->trial->dimensions; axis++) {
        range.global[axis] = range.local[axis] * (1 + below(scope, axis ? 2 : range.local[0] < 16 ? 12 : 4));
        if (scope->facts & RAGGED && axis == 0) range.global[axis] += below(scope, min_size(range.local[axis], 20));
        if (scope->facts & OFFSETS && chance(scope, 80)) range.offset[axis] = random_offset(scope);
    }
    if (!(scope->facts & GROUPS) && chance(scope, 50)) range.local[0] = range.local[1] = range.local[2] = 0;
    launch->range = range;
    launch->n = volume(range.global);
    if (scope->facts & PADDED) launch->n -= below(scope, min_size(launch->n, 70));
}

static uint32_t random_edge(const struct scope *scope) {
    uint32_t limit = chance(scope, 65) ? UINT32_MAX : INT32_MAX;
    return limit - below(scope, 40);
}

static void change(const struct scope *scope, struct launch *launch) {
    if (scope->facts & ALIASES && chance(scope, 60)) {
        launch->aliased = !launch->aliased;
        return;
    }
    switch (below(scope, 8)) {
    case 0: break;
    case 1:
    case 2: launch->reach = below(scope, 10); break;
    case 3: launch->edge = random_edge(scope); break;
    case 4: launch->sampler = random_sampler(scope, launch->sampler & NORMALISED_COORDINATES); break;
    case 5: choose_range(scope, launch); break;
    default: launch->stop = !launch->stop;
    }
}

void choose_launches(const struct scope *scope) {
    struct trial *trial = scope->generator->trial;
    trial->dimensions = !(scope->facts & DIMENSIONS) ? 1 : chance(scope, 70) ? 2 : 3;
    struct launch *launches = trial->launches;
    choose_range(scope, launches);
    launches->reach = below(scope, 10);
    launches->stop = chance(scope, 60);
    launches->edge = random_edge(scope);
    launches->sampler = random_sampler(scope, chance(scope, 40));
    launches->side = chance(scope, 50) ? LOW_SIDE : HIGH_SIDE;
    launches->aliased = scope->facts & ALIASES && chance(scope, 30);

    // So many local sizes use up a kernel's exact variants, and the last get general code.
    bool has_many_ranges = chance(scope, 2);
    // Moving to the other side changes arguments too, for which a forced variant would be compiled once more.
    trial->launch_count = has_many_ranges ? 6 : trial->settings & FORCED_VARIANTS ? 2 : 3;
    for (unsigned i = 1; i < trial->launch_count; i++) {
        launches[i] = launches[i - 1];
        if (has_many_ranges)
            choose_range(scope, &launches[i]);
        else if (i == 1)
            change(scope, &launches[i]);
        else
            launches[i].side = !launches[i].side;
    }
}
