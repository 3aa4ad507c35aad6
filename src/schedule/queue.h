// Command queues.
#pragma once

#include "platform/context.h"
#include "schedule/fault.h"

#include <sys/queue.h>

struct command;

// A command of an in-order queue. The pointer is good only while the queue has not completed that position.
struct queue_entry {
    struct command *command;
    uint64_t position;
};

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    cl_queue_properties property_list[5]; // as CL_QUEUE_PROPERTIES_ARRAY: the API layer fills it in
    size_t property_length;

    // Under the graph's lock.
    LIST_ENTRY(_cl_command_queue) link; // among the busy queues
    struct command *oldest, *newest;    // of the commands that are not complete
    _Atomic uint64_t enqueued;          // how many, which is also the newest's position
    _Atomic uint64_t completed;         // likewise; in order, they are those up to this position
    _Atomic uint64_t stalled_at;        // one more than `completed` was when the queue was last seen not to move
    struct queue_entry last_on[ENGINE_COUNT];
    uint64_t awaited[ENGINE_COUNT][ENGINE_COUNT]; // how far the first engine has waited for the second
    struct command *barrier;                      // out of order: the last one, until it is complete
    uint64_t barrier_follows; // out of order: every new command comes after those up to this position
    struct faults faults;
};

cl_int queue_create(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                    cl_command_queue *queue);

static inline bool is_in_order(cl_command_queue queue) {
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// Pauses the caller for a moment if it is far ahead of a queue that is moving, which bounds the memory of commands.
void queue_pace(cl_command_queue queue);

// Commands are submitted as soon as they are ready, so there is nothing to flush.
cl_int queue_finish(cl_command_queue queue);

// Waits for the queue's commands first. No other thread may be using the queue.
cl_int queue_set_properties(cl_command_queue queue, cl_command_queue_properties properties);
