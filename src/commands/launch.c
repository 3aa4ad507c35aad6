// Builds the command for a kernel: the shape of its range, the variant that suits it, and its arguments.
#include "commands/launch.h"

#include "commands/bounds.h"
#include "commands/variables.h"
#include "memory/svm.h"
#include "schedule/graph.h"

#include <string.h>

// Edges come in many sizes and are a small part of the work, so they share code for any local size where they can.
static cl_int select_code(struct variant_set *variants, const struct launch_facts *facts, struct launch *launch,
                          struct tuning **tuning) {
    if (!facts->uniform_groups) {
        struct launch_facts general = *facts;
        memset(general.local_size, 0, sizeof general.local_size);
        TRY(variant_set_select(variants, &general, &launch->kernel, tuning));
        if (launch_group_size(launch) <= launch->kernel->max_group_size) return CL_SUCCESS;
    }
    return variant_set_select(variants, facts, &launch->kernel, tuning);
}

// The launches of all pieces but the first follow the argument block and its bounds in the command's payload.
static size_t pieces_offset(cl_device_id device, const struct kernel_description *description) {
    return round_up(bounds_offset(description) + bounds_size(device, description), _Alignof(struct launch));
}

// The command's launch, which has its arguments, becomes the first piece and the model for the others.
static cl_int add_pieces(struct command *command, struct variant_set *variants, const struct range *range,
                         unsigned pieces, struct launch_facts *facts) {
    struct launch *launch = &command->work.launch;
    cl_device_id device = command->event.queue->device;
    struct launch *spare = (struct launch *)((char *)command->payload + pieces_offset(device, launch->description));
    for (;;) {
        describe_piece(device, range, __builtin_ctz(pieces), &launch->info, facts);
        facts->streams = facts->uniform_groups && launch_streams(command);
        struct tuning *tuning;
        TRY(select_code(variants, facts, launch, &tuning));
        if (launch == &command->work.launch) command->tuning = tuning;
        pieces &= pieces - 1;
        if (!pieces) return CL_SUCCESS;
        *spare = *launch;
        launch = launch->next = spare++;
    }
}

static struct command *create_launch(const struct request *request, const struct kernel_description *description,
                                     size_t accesses, unsigned pieces) {
    size_t size =
        pieces_offset(request->queue->device, description) + (__builtin_popcount(pieces) - 1) * sizeof(struct launch);
    struct command *command = command_for_request(request, accesses + description->uses_variables, size);
    if (!command) return NULL;
    command->work.kind = WORK_LAUNCH;
    command->work.launch = (struct launch){.description = description, .arguments = command->payload};
    command->is_opaque = description->needs_report || description->has_hidden_effects;
    return command;
}

static cl_int build_launch(struct command *command, cl_kernel kernel, const struct device_kernel *built,
                           const struct range *range, unsigned pieces) {
    struct launch_facts facts = {0};
    command->held = retain(kernel);
    TRY(bind_arguments(command, kernel, &facts));
    TRY(svm_bind(command, kernel));
    bounds_bind(command, kernel);
    TRY(variables_bind(command, built->build));
    return add_pieces(command, built->variants, range, pieces, &facts);
}

cl_int enqueue_kernel(const struct request *request, cl_kernel kernel, const struct range *range) {
    if (!range->global[0] || !range->global[1] || !range->global[2]) return enqueue_marker(request);
    cl_command_queue queue = request->queue;
    const struct device_kernel *built = kernel_on(kernel, queue->device);
    const struct kernel_description *description = built->description;
    TRY(variables_prepare(built->build, queue->context));
    struct range sized = *range;
    if (!sized.local[0]) choose_local_size(&queue->device->info, description, sized.global, sized.local);
    unsigned pieces = find_pieces(&sized);
    size_t accesses = description->argument_count + svm_access_count(kernel);
    struct command *command = create_launch(request, description, accesses, pieces);
    if (!command) return OUT_OF_MEMORY();
    cl_int status = build_launch(command, kernel, built, &sized, pieces);
    // A recorded launch asks each time that it is replayed.
    if (status == CL_SUCCESS && command->tuning && !request->built) status = tuning_select(command->tuning, command);
    return graph_enqueue(request, command, status);
}

static cl_int build_constructor(struct command *command, struct build *build) {
    const struct range range = {.dimensions = 1, .global = {1, 1, 1}, .local = {1, 1, 1}};
    command->held = retain(build);
    bounds_bind(command, NULL);
    TRY(variables_bind(command, build));
    return add_pieces(command, build->variants[build->executable->kernel_count], &range, 1, &(struct launch_facts){0});
}

cl_int enqueue_constructor(const struct request *request, struct build *build) {
    const struct executable *executable = build->executable;
    struct command *command = create_launch(request, &executable->kernels[executable->kernel_count], 0, 1);
    if (!command) return OUT_OF_MEMORY();
    return graph_enqueue(request, command, build_constructor(command, build));
}
