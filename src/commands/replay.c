#include "commands/replay.h"

#include "base/clock.h"
#include "memory/residency.h"
#include "schedule/graph.h"
#include "schedule/order.h"

#include <stdlib.h>

// ---- Copies of the models ----

// Null if memory runs out. The pieces of a launch are copied too, since each run gives them its own report.
static struct command *copy_model(cl_command_queue queue, struct command *model) {
    size_t pieces = 0;
    if (model->work.kind == WORK_LAUNCH)
        for (const struct launch *piece = model->work.launch.next; piece; piece = piece->next) pieces++;
    struct command *command =
        command_create(queue->context, queue, model->event.type, model->access_count, pieces * sizeof(struct launch));
    if (!command) return NULL;
    command->model = retain(model);
    command->held = model->held ? retain(model->held) : NULL;
    command->work = model->work;
    command->engine = model->engine;
    command->is_opaque = model->is_opaque;
    command_copy_accesses(command, model->accesses, model->access_count);
    for (struct launch *piece = &command->work.launch, *spare = command->payload; pieces--; piece = spare++) {
        *spare = *piece->next;
        piece->next = spare;
    }
    return command;
}

// As for a command that is enqueued now, an image that is mapped is written beside its mapping.
static cl_int heed_mapping(struct command *command) {
    struct access *access = image_written_by(command);
    if (!access || !access->buffer->map_count) return CL_SUCCESS;
    char *storage;
    TRY(residency_storage(access->buffer->residency, HOST_PLACE, &storage));
    access->place = HOST_PLACE;
    if (command->work.kind == WORK_FILL) {
        command->work.fill.address = storage + access->start;
        return CL_SUCCESS;
    }
    command->work.copy.to.address = storage + access->start;
    command->work.copy.to.place = HOST_PLACE;
    command->engine = transfer_engine(&command->work.copy);
    return CL_SUCCESS;
}

static cl_int add_command(cl_command_queue queue, const struct recorded *item, struct replay *replay) {
    struct command *command = copy_model(queue, item->model);
    if (!command) return OUT_OF_MEMORY();
    replay->commands[replay->count++] = command;
    for (cl_uint i = 0; i < item->after_count; i++)
        TRY(command_depend(command, replay->commands[item->after[i]], true));
    if (item->model->tuning) TRY(tuning_select(item->model->tuning, command));
    command->work.is_timed = queue->properties & CL_QUEUE_PROFILING_ENABLE || command->sample.tuning;
    if (command->work.is_timed) command->event.queued_at = replay->commands[0]->event.queued_at ?: clock_now();
    return heed_mapping(command);
}

cl_int replay_build(cl_command_queue queue, const struct recording *schedule, struct replay *replay) {
    *replay = (struct replay){malloc(schedule->count * sizeof(struct command *))};
    if (!replay->commands) return OUT_OF_MEMORY();
    for (cl_uint i = 0; i < schedule->count; i++) TRY(add_command(queue, &schedule->items[i], replay));
    return CL_SUCCESS;
}

// ---- Enqueueing ----

// They join at once, so that no other thread's command comes between them. It counts those that have joined.
static cl_int join_queue(const struct request *request, const struct replay *replay, cl_uint *joined) {
    cl_command_queue queue = request->queue;
    TRY(queue->device->ops->status(queue->device));
    queue_pace(queue);
    struct command *first = replay->commands[0], *last = replay->commands[replay->count - 1];
    last->event.type = request->type;
    last->work.is_watched = request->event;
    if (last != first && queue->properties & CL_QUEUE_PROFILING_ENABLE) last->opening = retain(first);

    graph_lock();
    cl_int status = order_add(first, request->waits, request->wait_count);
    while (status == CL_SUCCESS && ++*joined < replay->count) status = order_add(replay->commands[*joined], NULL, 0);
    graph_unlock();
    // A part of a replay must not run.
    if (status != CL_SUCCESS) {
        first->work.status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        first->cause = CAUSE_RETURNED;
    }
    return status;
}

cl_int replay_enqueue(const struct request *request, struct replay *replay, cl_int status) {
    cl_uint joined = 0;
    if (status == CL_SUCCESS) status = join_queue(request, replay, &joined);
    if (status == CL_SUCCESS && request->event) *request->event = retain(replay->commands[replay->count - 1]);
    // From the last, lest each be freed by the one after it, in a deep recursion.
    while (replay->count > joined) release(replay->commands[--replay->count]);
    for (cl_uint i = 0; i < joined; i++) graph_run(replay->commands[i]);
    free(replay->commands);
    return status;
}
