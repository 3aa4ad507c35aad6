// The functions that enqueue. A command is two markers in the application's queue: the first says when its transfers
// may begin, and the second, whose event the application gets, waits for a user event that they complete.
#include "mpi/progress.h"

#include <stdlib.h>

struct enqueue_call {
    cl_command_queue queue;
    weft_mpi communicator;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
};

// ---- Checks ----

static cl_int find_port(const struct enqueue_call *request, const struct port **port) {
    weft_mpi communicator = request->communicator;
    REQUIRE(communicator, !communicator->is_closed, CL_INVALID_OPERATION, "MPI has been finalised");
    cl_context context;
    cl_device_id device;
    TRY_CL(communicator, clGetCommandQueueInfo, request->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    TRY_CL(communicator, clGetCommandQueueInfo, request->queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    // A sub-device goes by its nearest ancestor that is in the context.
    while (device && context == communicator->context) {
        for (*port = communicator->ports; *port < communicator->ports + communicator->port_count; ++*port)
            if ((*port)->device == device) return CL_SUCCESS;
        TRY_CL(communicator, clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE, sizeof device, &device, NULL);
    }
    return report(communicator, CL_INVALID_CONTEXT, "the queue is not of the communicator's context");
}

static cl_mem_flags forbidden_flags(const struct transfer *transfer) {
    bool is_root = transfer->kind == BROADCAST && transfer->peer == transfer->communicator->rank;
    bool only_reads = transfer->kind == SEND || is_root, reads = only_reads || transfer->kind == ALLREDUCE;
    return CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) | (only_reads ? 0 : CL_MEM_HOST_READ_ONLY);
}

static cl_int check_range(const struct transfer *transfer) {
    weft_mpi communicator = transfer->communicator;
    cl_mem_object_type type;
    cl_context context;
    cl_mem_flags flags;
    size_t size;
    TRY_CL(communicator, clGetMemObjectInfo, transfer->buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    TRY_CL(communicator, clGetMemObjectInfo, transfer->buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    TRY_CL(communicator, clGetMemObjectInfo, transfer->buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    TRY_CL(communicator, clGetMemObjectInfo, transfer->buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    REQUIRE(communicator, type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
    REQUIRE(communicator, context == communicator->context, CL_INVALID_CONTEXT,
            "the buffer is not of the communicator's context");
    REQUIRE(communicator, transfer->offset <= size && transfer->size <= size - transfer->offset, CL_INVALID_VALUE,
            "%zu bytes at offset %zu do not fit in a buffer of %zu", transfer->size, transfer->offset, size);
    REQUIRE(communicator, !(flags & forbidden_flags(transfer)), CL_INVALID_OPERATION,
            "the buffer's flags deny the host this access");
    return CL_SUCCESS;
}

static cl_int check_transfer(const struct transfer *transfer) {
    weft_mpi communicator = transfer->communicator;
    REQUIRE(communicator, transfer->peer >= 0 && transfer->peer < communicator->size, CL_INVALID_VALUE,
            "the rank %d is not from 0 to %d", transfer->peer, communicator->size - 1);
    REQUIRE(communicator, transfer->tag >= 0 && transfer->tag <= communicator->largest_tag, CL_INVALID_VALUE,
            "the tag %d is not from 0 to %d", transfer->tag, communicator->largest_tag);
    return check_range(transfer);
}

// ---- Commands ----

static struct command *create_command(const struct enqueue_call *request, size_t capacity) {
    struct command *command = malloc(sizeof *command + capacity * sizeof(struct transfer));
    if (command)
        *command = (struct command){.communicator = request->communicator, .has_event = request->event != NULL};
    else
        report(request->communicator, CL_OUT_OF_HOST_MEMORY, "out of host memory");
    return command;
}

static void add_transfer(struct command *command, struct transfer transfer) {
    static step *const FIRST_STEPS[] = {send_begin, receive_begin, collective_begin, collective_begin};
    transfer.step = FIRST_STEPS[transfer.kind];
    transfer.command = command;
    transfer.communicator = command->communicator;
    transfer.pending.request = transfer.offered.request = transfer.answered.request = MPI_REQUEST_NULL;
    command->transfers[command->count++] = transfer;
}

// On an out-of-order queue, a marker with no wait list would wait for all earlier commands.
static cl_int mark_start(const struct enqueue_call *request, cl_event *ready) {
    bool has_list = request->wait_count || request->waits;
    TRY_CL(request->communicator, clEnqueueMarkerWithWaitList, request->queue, has_list ? request->wait_count : 1,
           has_list ? request->waits : &request->communicator->already_complete, ready);
    return CL_SUCCESS;
}

static cl_int mark_end(const struct enqueue_call *request, cl_event *done) {
    cl_int status;
    *done = clCreateUserEvent(request->communicator->context, &status);
    if (*done) status = clEnqueueMarkerWithWaitList(request->queue, 1, done, request->event);
    if (*done && status != CL_SUCCESS) clReleaseEvent(*done);
    REQUIRE(request->communicator, status == CL_SUCCESS, status, "cannot enqueue the command: error %d", status);
    clFlush(request->queue);
    return CL_SUCCESS;
}

static cl_int check_command(const struct enqueue_call *request, struct command *command) {
    const struct port *port = NULL;
    TRY(find_port(request, &port));
    for (size_t i = 0; i < command->count; i++) {
        command->transfers[i].port = port;
        TRY(check_transfer(&command->transfers[i]));
    }
    return CL_SUCCESS;
}

static cl_int start(const struct enqueue_call *request, struct command *command) {
    cl_event ready;
    TRY(mark_start(request, &ready));
    cl_int status = mark_end(request, &command->done);
    if (status == CL_SUCCESS) {
        for (size_t i = 0; i < command->count; i++) clRetainMemObject(command->transfers[i].buffer);
        command->unsettled = command->unfinished = command->count;
        progress_add(command, ready);
    }
    clReleaseEvent(ready);
    return status;
}

// Commands join their channels in the order in which they join their queues. Otherwise one could wait in its queue for
// another that waits for it in their channel.
static cl_int start_in_order(const struct enqueue_call *request, struct command *command) {
    pthread_mutex_lock(&request->communicator->enqueue_lock);
    cl_int status = start(request, command);
    pthread_mutex_unlock(&request->communicator->enqueue_lock);
    return status;
}

// Takes over the command.
static cl_int enqueue(const struct enqueue_call *request, struct command *command) {
    bool is_empty = command->count == 0;
    cl_int status = check_command(request, command);
    if (status == CL_SUCCESS)
        status = is_empty ? mark_start(request, request->event) : start_in_order(request, command);
    if (status != CL_SUCCESS || is_empty) free(command);
    return status;
}

// ---- Messages ----

static void add_messages(struct command *command, enum kind kind, const weft_mpi_message *messages, cl_uint count) {
    for (cl_uint i = 0; i < count; i++) {
        weft_mpi_message each = messages[i];
        if (each.peer != MPI_PROC_NULL)
            add_transfer(command, (struct transfer){kind, each.buffer, each.offset, each.size, each.peer, each.tag});
    }
}

cl_int weft_mpi_exchange(cl_command_queue queue, cl_uint send_count, const weft_mpi_message *sends,
                         cl_uint receive_count, const weft_mpi_message *receives, weft_mpi communicator,
                         cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (!communicator) return CL_INVALID_VALUE;
    REQUIRE(communicator, (sends || !send_count) && (receives || !receive_count), CL_INVALID_VALUE,
            "a list of messages is null");
    struct enqueue_call request = {queue, communicator, wait_count, waits, event};
    struct command *command = create_command(&request, (size_t)send_count + receive_count);
    if (!command) return CL_OUT_OF_HOST_MEMORY;
    add_messages(command, SEND, sends, send_count);
    add_messages(command, RECEIVE, receives, receive_count);
    return enqueue(&request, command);
}

cl_int weft_mpi_send(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, int destination, int tag,
                     weft_mpi communicator, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    weft_mpi_message message = {buffer, offset, size, destination, tag};
    return weft_mpi_exchange(queue, 1, &message, 0, NULL, communicator, wait_count, waits, event);
}

cl_int weft_mpi_receive(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, int source, int tag,
                        weft_mpi communicator, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    weft_mpi_message message = {buffer, offset, size, source, tag};
    return weft_mpi_exchange(queue, 0, NULL, 1, &message, communicator, wait_count, waits, event);
}

// ---- Collectives ----

static cl_int enqueue_collective(const struct enqueue_call *request, struct transfer transfer) {
    struct command *command = create_command(request, 1);
    if (!command) return CL_OUT_OF_HOST_MEMORY;
    add_transfer(command, transfer);
    return enqueue(request, command);
}

cl_int weft_mpi_broadcast(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, int root,
                          weft_mpi communicator, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (!communicator) return CL_INVALID_VALUE;
    return enqueue_collective(
        &(struct enqueue_call){queue, communicator, wait_count, waits, event},
        (struct transfer){BROADCAST, buffer, offset, size, root, .type = MPI_BYTE, .element_size = 1});
}

static cl_int measure_type(weft_mpi communicator, MPI_Datatype type, size_t *size) {
    REQUIRE(communicator, !communicator->is_closed, CL_INVALID_OPERATION, "MPI has been finalised");
    int combiner = MPI_UNDEFINED;
    MPI_Aint extent = 0;
    if (type != MPI_DATATYPE_NULL) MPI_Type_get_envelope(type, &(int){0}, &(int){0}, &(int){0}, &combiner);
    if (combiner == MPI_COMBINER_NAMED) MPI_Type_get_extent(type, &(MPI_Aint){0}, &extent);
    REQUIRE(communicator, extent > 0, CL_INVALID_VALUE, "the type is not one of MPI's predefined ones");
    *size = (size_t)extent;
    return CL_SUCCESS;
}

cl_int weft_mpi_allreduce(cl_command_queue queue, cl_mem buffer, size_t offset, size_t count, MPI_Datatype type,
                          MPI_Op operation, weft_mpi communicator, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    if (!communicator) return CL_INVALID_VALUE;
    size_t element_size = 1, size;
    TRY(measure_type(communicator, type, &element_size));
    REQUIRE(communicator, operation != MPI_OP_NULL, CL_INVALID_VALUE, "the operation is MPI_OP_NULL");
    REQUIRE(communicator, offset % element_size == 0, CL_INVALID_VALUE,
            "the offset %zu is not a multiple of the type's %zu bytes", offset, element_size);
    REQUIRE(communicator, !__builtin_mul_overflow(count, element_size, &size), CL_INVALID_VALUE,
            "%zu elements fit in no buffer", count);
    return enqueue_collective(&(struct enqueue_call){queue, communicator, wait_count, waits, event},
                              (struct transfer){ALLREDUCE, buffer, offset, size, .type = type, .operation = operation,
                                                .element_size = element_size});
}
