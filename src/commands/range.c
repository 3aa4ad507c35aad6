// The shape of a launch: its local size, its pieces, and the facts that follow from those.
#include "commands/launch.h"

// The largest divisor up to a limit, and a multiple of `step` if there is one.
static size_t largest_divisor(size_t number, size_t limit, size_t step) {
    for (size_t size = min_size(number, limit) / step * step; size > 0; size -= step)
        if (number % size == 0) return size;
    return largest_divisor(number, limit, 1);
}

static void divide_range(const struct device_info *info, const size_t global[3], size_t budget, size_t local[3]) {
    // Rows come first, for the sake of memory access. What the other dimensions cannot use goes back to them.
    size_t left = budget / largest_divisor(global[0], min_size(budget, info->preferred_row), info->preferred_multiple);
    for (int d = 1; d < 3; d++) {
        local[d] = largest_divisor(global[d], min_size(left, info->max_item_sizes[d]), 1);
        left /= local[d];
    }
    local[0] = largest_divisor(global[0], budget / (local[1] * local[2]), info->preferred_multiple);
}

static size_t power_of_two_within(size_t number) { return (size_t)1 << (63 - __builtin_clzl(number)); }

// Leaves edges where sizes are awkward. A short row stays whole.
static void divide_with_edges(const struct device_info *info, const size_t global[3], size_t budget, size_t local[3]) {
    size_t rounded[3];
    for (int d = 0; d < 3; d++) rounded[d] = power_of_two_within(global[d]);
    if (global[0] <= min_size(budget, info->preferred_row)) rounded[0] = global[0];
    divide_range(info, rounded, budget, local);
}

void choose_local_size(const struct device_info *info, const struct kernel_description *kernel, const size_t global[3],
                       size_t local[3]) {
    for (int d = 0; d < 3; d++) local[d] = kernel->required_size[d];
    if (local[0]) return;
    // A small range gets smaller groups, so that every compute unit has some.
    size_t limit = kernel->max_group_size ?: info->max_group_size;
    size_t budget = min_size(info->preferred_group_size, limit);
    size_t items = min_size(global[0], MIB) * min_size(global[1], MIB) * min_size(global[2], MIB);
    while (budget > info->preferred_multiple && items < 2 * budget * info->compute_units) budget /= 2;
    divide_range(info, global, budget, local);

    size_t size = local[0] * local[1] * local[2], half_multiple = info->preferred_multiple / 2;
    bool is_tiny = size < min_size(items, half_multiple);
    bool is_poor = is_tiny || size < min_size(items, budget) / 4 || local[0] < min_size(global[0], half_multiple);
    // Edges cost further launches and one more compilation, which a range that fits one group does not repay.
    if (is_poor && !kernel->needs_uniform_groups && items > info->preferred_group_size)
        divide_with_edges(info, global, budget, local);
    else if (is_tiny) // groups that are too large beat groups of a few work-items
        divide_range(info, global, limit, local);
}

static bool has_piece(const struct range *range, unsigned piece) {
    for (int d = 0; d < 3; d++)
        if (piece >> d & 1 ? range->global[d] % range->local[d] == 0 : range->global[d] < range->local[d]) return false;
    return true;
}

unsigned find_pieces(const struct range *range) {
    unsigned edges = 0, pieces = 0;
    for (int d = 0; d < 3; d++) edges |= (range->global[d] % range->local[d] != 0) << d;
    if (!edges) return 1;
    for (unsigned piece = 0; piece <= edges; piece++) pieces |= has_piece(range, piece) << piece;
    return pieces;
}

void describe_piece(cl_device_id device, const struct range *range, unsigned piece, struct launch_info *info,
                    struct launch_facts *facts) {
    facts->zero_offset = facts->uniform_groups = piece == 0;
    facts->small_range = true;
    info->work_dim = range->dimensions;
    for (int d = 0; d < 3; d++) {
        size_t whole = range->global[d] / range->local[d], rest = range->global[d] % range->local[d];
        bool is_edge = piece >> d & 1;
        info->first_group[d] = is_edge ? whole : 0;
        info->global_offset[d] = range->offset[d] + info->first_group[d] * range->local[d];
        info->global_size[d] = range->global[d];
        info->group_count[d] = is_edge ? 1 : whole;
        info->range_group_count[d] = whole + (rest != 0);
        info->enqueued_size[d] = (uint32_t)range->local[d];
        info->local_size[d] = facts->local_size[d] = (uint32_t)(is_edge ? rest : range->local[d]);
        facts->zero_offset &= range->offset[d] == 0;
        facts->small_range &= range->offset[d] + range->global[d] <= INT32_MAX && whole <= device->info.max_groups[d];
    }
}
