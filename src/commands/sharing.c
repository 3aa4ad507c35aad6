#include "commands/sharing.h"

#include "schedule/graph.h"
#include "schedule/wait.h"

// ---- Memory ----

bool is_device_memory(cl_context context, const void *address) {
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_id device = context->devices[i];
        if (device->ops->sharing) return device->ops->sharing->is_device_memory(device, address);
    }
    return false;
}

cl_int buffer_import(cl_context context, cl_mem_flags flags, char *address, size_t size, cl_mem *buffer) {
    bool has_asked = false;
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_id device = context->devices[i];
        if (!device->ops->sharing) continue;
        has_asked = true;
        clear_reason();
        cl_int status = device->ops->sharing->check_memory(device, address, size);
        if (status == CL_SUCCESS) return buffer_create_fixed(context, device, flags, size, address, buffer);
        if (status != CL_INVALID_DEVICE) return status;
    }
    REQUIRE(has_asked, CL_INVALID_OPERATION, "no device of the context shares memory with CUDA");
    return FAIL(CL_INVALID_VALUE, "%s, which is not in the context", failure_reason());
}

// ---- Streams ----

cl_int enqueue_stream_wait(const struct request *request, void *stream) {
    cl_device_id device = request->queue->device;
    struct command *command = command_for_request(request, 0, 0);
    if (!command) return OUT_OF_MEMORY();
    command->is_opaque = true;
    command->work.kind = WORK_WAIT;
    cl_int status = device->ops->sharing->mark_stream(device, stream, &command->work.point);
    command->held = command->work.point;
    return graph_enqueue(request, command, status);
}

// A stream could be made to wait for a word that the host sets later. But CUDA feeds its streams through a few hardware
// queues, so one that waits for work which is yet to be submitted may keep that very work from starting.
static cl_int hold_stream(struct command *marker, void *stream) {
    command_wait_until(marker, STAGE_IN_STREAM);
    bool is_in_stream = marker->stage == STAGE_IN_STREAM;
    // The application's next wait may be for the stream, so this call reports what a blocking one would.
    cl_int fault = faults_take(marker->event.queue);
    REQUIRE(is_in_stream || marker->work.status == CL_SUCCESS, marker->work.status, "%s",
            marker->work.reason ?: "the command failed");
    TRY(fault);
    return is_in_stream ? marker->work.device->ops->sharing->hold_stream(&marker->work, stream) : CL_SUCCESS;
}

cl_int enqueue_stream_signal(const struct request *request, void *stream) {
    cl_event event;
    struct request with_event = *request;
    with_event.event = &event;
    TRY(enqueue_marker(&with_event));
    cl_int status = hold_stream(command_of(event), stream);
    if (status == CL_SUCCESS && request->event)
        *request->event = event;
    else
        release(event);
    return status;
}
