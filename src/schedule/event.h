// Events: the application's view of a command.
#pragma once

#include "schedule/queue.h"

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; // null for a user event
    cl_command_type type;
    // As CL_PROFILING_COMMAND_*: valid once the event is complete, on a queue that profiles.
    cl_ulong queued_at, submitted_at, started_at, ended_at;
};

typedef void(CL_CALLBACK *event_callback)(cl_event event, cl_int status, void *data);

// The execution status, brought up to date.
cl_int event_status(cl_event event);

// Returns CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST if any of them failed, and otherwise the faults that they came
// after (fault.h).
cl_int events_wait(const cl_event *events, cl_uint count);

cl_int event_add_callback(cl_event event, cl_int status, event_callback callback, void *data);

cl_int user_event_create(cl_context context, cl_event *event);

// Returns CL_INVALID_OPERATION if the status was set before.
cl_int user_event_set(cl_event event, cl_int status);
