// Builds the command for a kernel: the shape of its range, the variant that suits it, and its arguments.
#include "core/launch.h"

#include "core/graph.h"
#include "core/svm.h"

static cl_int build_launch(struct command *command, cl_kernel kernel, const struct device_kernel *built,
                           const struct range *range) {
    cl_device_id device = command->event.queue->device;
    struct launch *launch = &command->work.launch;
    command->work.kind = WORK_LAUNCH;
    command->held = retain(kernel);
    *launch = (struct launch){.description = built->description};

    struct launch_facts facts = {0};
    command->is_opaque = built->description->needs_report;
    TRY(bind_arguments(command, kernel, &facts));
    TRY(svm_bind(command, kernel));
    describe_range(device, range, &launch->info, &facts);
    facts.streams = launch_streams(command);
    return variant_set_select(built->variants, &facts, &launch->kernel);
}

cl_int enqueue_kernel(const struct request *request, cl_kernel kernel, const struct range *range) {
    if (!range->global[0] || !range->global[1] || !range->global[2]) return enqueue_marker(request);
    cl_command_queue queue = request->queue;
    const struct device_kernel *built = &kernel->on_device[context_device_index(queue->context, queue->device)];
    const struct kernel_description *description = built->description;
    size_t accesses = description->argument_count + svm_access_count(kernel);
    struct command *command = command_create(queue->context, queue, request->type, accesses, description->block_size);
    if (!command) return OUT_OF_MEMORY();
    return graph_enqueue(request, command, build_launch(command, kernel, built, range));
}
