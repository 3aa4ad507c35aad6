// The arguments that every clEnqueue call has.
#pragma once

#include "api/call.h"
#include "commands/transfer.h"

// Checks that each of the events is one, failing with `code` if not, and that all belong to the context.
cl_int check_events(cl_context context, const cl_event *events, cl_uint count, cl_int code);

// Checks the queue and the wait list.
static inline cl_int check_request(const struct request *request) {
    REQUIRE_HANDLE(request->queue, OBJECT_QUEUE);
    if (!request->waits && !request->wait_count) return CL_SUCCESS;
    REQUIRE(request->waits && request->wait_count, CL_INVALID_EVENT_WAIT_LIST,
            "the wait list and its length of %u disagree", request->wait_count);
    return check_events(request->queue->context, request->waits, request->wait_count, CL_INVALID_EVENT_WAIT_LIST);
}
