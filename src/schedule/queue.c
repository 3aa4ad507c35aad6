#include "schedule/queue.h"

#include "schedule/graph.h"
#include "schedule/wait.h"

#include <stdlib.h>
#include <unistd.h>

static void destroy(struct object *object) {
    cl_command_queue queue = (cl_command_queue)object;
    release(queue->device);
    release(queue->context);
    free(queue);
}

cl_int queue_create(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                    cl_command_queue *queue) {
    cl_command_queue made = calloc(1, sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    object_init(&made->object, OBJECT_QUEUE, destroy);
    made->context = retain(context);
    made->device = retain(device);
    made->properties = properties;
    *queue = made;
    return CL_SUCCESS;
}

// A queue behind a long kernel or a user event costs one pause, and then grows freely.
void queue_pace(cl_command_queue queue) {
    enum { DEEP = 4096, PAUSE_MICROSECONDS = 1000 };
    uint64_t completed = queue->completed;
    if (queue->enqueued - completed < DEEP || queue->stalled_at == completed + 1) return;
    usleep(PAUSE_MICROSECONDS);
    if (queue->completed == completed) queue->stalled_at = completed + 1;
}

// Some incomplete command up to a position, retained. The newest is best, since the others tend to end before it.
static struct command *find_incomplete(cl_command_queue queue, uint64_t position) {
    struct command *command = queue->newest;
    if (command && command->position > position) command = queue->oldest;
    return command && command->position <= position ? retain(command) : NULL;
}

cl_int queue_finish(cl_command_queue queue) {
    graph_lock();
    uint64_t position = queue->enqueued;
    for (struct command *command; (command = find_incomplete(queue, position));) {
        graph_unlock();
        command_wait(command);
        release(command);
        graph_lock();
    }
    graph_unlock();
    return faults_take(queue);
}

cl_int queue_set_properties(cl_command_queue queue, cl_command_queue_properties properties) {
    TRY(queue_finish(queue));
    graph_lock();
    queue->properties = properties;
    graph_unlock();
    return CL_SUCCESS;
}
