#include "schedule/event.h"

#include "schedule/callback.h"
#include "schedule/graph.h"
#include "schedule/monitor.h"
#include "schedule/wait.h"

cl_int event_status(cl_event event) {
    struct command *command = command_of(event);
    if (command->stage != STAGE_COMPLETE) poll_devices();
    // Commands complete one by one under the lock: wait until the others of a batch have.
    graph_lock();
    cl_int status = command->status;
    graph_unlock();
    return status;
}

static cl_int report_failed(const cl_event *events, cl_uint count, cl_uint first) {
    for (cl_uint i = first; i < count; i++)
        if (command_of(events[i])->status != CL_COMPLETE) fault_acknowledge(command_of(events[i]));
    const struct command *command = command_of(events[first]);
    return FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event %u failed with error %d%s%s", first,
                command->status, command->work.reason ? ": " : "", command->work.reason ?: "");
}

cl_int events_wait(const cl_event *events, cl_uint count) {
    for (cl_uint i = 0; i < count; i++) command_wait(command_of(events[i]));
    for (cl_uint i = 0; i < count; i++)
        if (command_of(events[i])->status != CL_COMPLETE) return report_failed(events, count, i);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) status = faults_take_before(command_of(events[i])) ?: status;
    return status;
}

cl_int event_add_callback(cl_event event, cl_int status, event_callback callback, void *data) {
    return callback_add(command_of(event), status, callback, data);
}

cl_int user_event_create(cl_context context, cl_event *event) {
    struct command *command = command_create(context, NULL, CL_COMMAND_USER, 0, 0);
    if (!command) return OUT_OF_MEMORY();
    *event = &command->event;
    return CL_SUCCESS;
}

cl_int user_event_set(cl_event event, cl_int status) {
    struct command *command = command_of(event);
    graph_lock();
    bool was_set = command->step == STEP_FINISH;
    if (!was_set) command->step = STEP_FINISH;
    graph_unlock();
    REQUIRE(!was_set, CL_INVALID_OPERATION, "the event's status has been set before");
    command->work.status = status;
    graph_run(retain(command));
    return CL_SUCCESS;
}
