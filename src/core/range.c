// The shape of a launch: its local size, and the facts that follow from its range.
#include "core/launch.h"

#include <string.h>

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

void choose_local_size(const struct device_info *info, const size_t global[3], size_t local[3]) {
    // A small range gets smaller groups, so that every compute unit has some.
    size_t budget = info->preferred_group_size;
    size_t items = min_size(global[0], MIB) * min_size(global[1], MIB) * min_size(global[2], MIB);
    while (budget > info->preferred_multiple && items < 2 * budget * info->compute_units) budget /= 2;
    divide_range(info, global, budget, local);
    // Groups that are too large beat groups of a few work-items.
    if (local[0] * local[1] * local[2] < min_size(items, info->preferred_multiple / 2))
        divide_range(info, global, info->max_group_size, local);
}

void describe_range(cl_device_id device, const struct range *range, struct launch_info *info,
                    struct launch_facts *facts) {
    size_t local[3];
    memcpy(local, range->local, sizeof local);
    if (local[0] == 0) choose_local_size(&device->info, range->global, local);
    facts->zero_offset = facts->small_range = facts->uniform_groups = true;
    info->work_dim = range->dimensions;
    for (int d = 0; d < 3; d++) {
        info->global_offset[d] = range->offset[d];
        info->global_size[d] = range->global[d];
        info->group_count[d] = range->global[d] / local[d];
        info->local_size[d] = facts->local_size[d] = (uint32_t)local[d];
        facts->zero_offset &= range->offset[d] == 0;
        facts->small_range &=
            range->offset[d] + range->global[d] <= INT32_MAX && info->group_count[d] <= device->info.max_groups[d];
    }
}
