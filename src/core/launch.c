// Builds the command for a kernel: the shape of its range, the variant that suits it, and its arguments.
#include "core/graph.h"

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

static void choose_local_size(const struct device_info *info, const size_t global[3], size_t local[3]) {
    // A small range gets smaller groups, so that every compute unit has some.
    size_t budget = info->preferred_group_size;
    size_t items = min_size(global[0], MIB) * min_size(global[1], MIB) * min_size(global[2], MIB);
    while (budget > info->preferred_multiple && items < 2 * budget * info->compute_units) budget /= 2;
    divide_range(info, global, budget, local);
    // Groups that are too large beat groups of a few work-items.
    if (local[0] * local[1] * local[2] < min_size(items, info->preferred_multiple / 2))
        divide_range(info, global, info->max_group_size, local);
}

static void describe_range(cl_device_id device, const struct range *range, struct launch_info *info,
                           struct launch_facts *facts) {
    size_t local[3];
    memcpy(local, range->local, sizeof local);
    if (local[0] == 0) choose_local_size(&device->info, range->global, local);
    *facts = (struct launch_facts){.zero_offset = true, .small_range = true};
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

// Kernels that store to a read-only buffer are wrong, but common, and work on other drivers. So the flag is believed
// only where it lets several devices keep their copies.
static enum access_mode mode_of(const struct argument_description *parameter, cl_mem buffer) {
    bool is_shared_input = buffer->flags & CL_MEM_READ_ONLY && buffer->context->device_count > 1;
    return parameter->may_write && !is_shared_input ? ACCESS_UPDATE : ACCESS_READ;
}

static cl_int bind_arguments(struct command *command, cl_kernel kernel) {
    struct launch *launch = &command->work.launch;
    launch->arguments = memcpy(command->payload, kernel->block, launch->description->block_size);
    for (uint32_t i = 0; i < launch->description->argument_count; i++) {
        const struct argument_description *parameter = &launch->description->arguments[i];
        if (parameter->kind == ARGUMENT_VALUE) continue;
        void *slot = launch->arguments + parameter->offset;
        cl_mem buffer = kernel->arguments[i].buffer;
        if (parameter->kind == ARGUMENT_LOCAL) {
            *(uint64_t *)slot = round_up(launch->dynamic_local, LOCAL_ALIGNMENT);
            launch->dynamic_local = *(uint64_t *)slot + kernel->arguments[i].local_size;
        } else if (buffer) {
            TRY(command_use_buffer(command, buffer, 0, buffer->size, mode_of(parameter, buffer),
                                   command->event.queue->device->place, slot));
        } else {
            *(void **)slot = NULL;
        }
    }
    return CL_SUCCESS;
}

static cl_int build_launch(struct command *command, cl_kernel kernel, const struct device_kernel *built,
                           const struct range *range) {
    cl_device_id device = command->event.queue->device;
    struct launch *launch = &command->work.launch;
    command->work.kind = WORK_LAUNCH;
    command->held = retain(kernel);
    *launch = (struct launch){.description = built->description};

    struct launch_facts facts;
    describe_range(device, range, &launch->info, &facts);
    TRY(variant_set_select(built->variants, &facts, &launch->kernel));
    command->is_opaque = built->description->needs_report;
    return bind_arguments(command, kernel);
}

cl_int enqueue_kernel(const struct request *request, cl_kernel kernel, const struct range *range) {
    if (!range->global[0] || !range->global[1] || !range->global[2]) return enqueue_marker(request);
    cl_command_queue queue = request->queue;
    const struct device_kernel *built = &kernel->on_device[context_device_index(queue->context, queue->device)];
    const struct kernel_description *description = built->description;
    struct command *command =
        command_create(queue->context, queue, request->type, description->argument_count, description->block_size);
    if (!command) return OUT_OF_MEMORY();
    return graph_enqueue(request, command, build_launch(command, kernel, built, range));
}
