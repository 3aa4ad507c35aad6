// A command whose wait list has a failure is skipped. One that only comes after a failure, by the order of a queue,
// runs on whatever data there is, and so does one that waits for that in turn. Its event succeeds, but its queue
// reports the failure like one of its own, once for each cause.
#include "schedule/failure.h"

// ---- Spreading ----

static cl_int failure_after(const struct command *dependency) {
    REQUIRE(dependency->move, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waits for failed");
    return FAIL(CL_OUT_OF_RESOURCES, "its data could not be moved: %s", dependency->work.reason ?: "unknown error");
}

void failure_inherit(struct command *command, const struct command *dependency, bool is_needed) {
    command->earlier_cause = max_size(command->earlier_cause, dependency->earlier_cause);
    if (!is_needed || dependency->work.status == CL_SUCCESS || command->work.status != CL_SUCCESS) return;
    command->cause = dependency->cause;
    work_set_status(&command->work, failure_after(dependency));
}

static void add(struct failures *failures, uint64_t cause, const struct command *command) {
    struct failure *failure = failures->items, *end = failure + failures->count;
    while (failure < end && failure->cause != cause) failure++;
    if (failure == failures->items + COUNT_OF(failures->items)) {
        // The last then stands for several causes, of which no single event tells.
        failure--;
        failure->cause = max_size(failure->cause, cause);
        failure->last = UINT64_MAX;
    } else if (failure == end) {
        *failure = (struct failure){cause, command->position, command->position, command->work.status};
        failures->count++;
    } else if (command->work.status == CL_SUCCESS) {
        return;
    }
    failure->has_work |= command->event.type != CL_COMMAND_MARKER && command->event.type != CL_COMMAND_BARRIER;
    failure->first = min_size(failure->first, command->position);
    failure->last = max_size(failure->last, command->position);
}

void failure_note(struct command *command) {
    static uint64_t latest_cause = CAUSE_RETURNED;
    bool has_failed = command->work.status != CL_SUCCESS;
    if (has_failed && command->cause == NO_CAUSE) command->cause = ++latest_cause;
    if (!command->event.queue) {
        command->earlier_cause = NO_CAUSE;
        return;
    }
    struct failures *failures = &command->event.queue->failures;
    if (command->earlier_cause <= failures->reported) command->earlier_cause = NO_CAUSE;
    if (command->cause > CAUSE_RETURNED) {
        add(failures, command->cause, command);
        command->earlier_cause = max_size(command->earlier_cause, command->cause);
    } else if (command->earlier_cause != NO_CAUSE) {
        add(failures, command->earlier_cause, command);
    }
    for (const struct failure *failure = failures->items; failure < failures->items + failures->count; failure++)
        if (failure->first <= command->follows)
            command->earlier_cause = max_size(command->earlier_cause, failure->cause);
}

// ---- Reporting ----

typedef bool failure_test(const struct failure *failure, const struct command *command);

// Forgets the failures that pass the test, and returns the first of them, or one without a cause.
static struct failure take(struct failures *failures, failure_test *passes, const struct command *command) {
    struct failure taken = {NO_CAUSE};
    if (!failures->count) return taken;
    graph_lock();
    unsigned kept = 0;
    for (const struct failure *failure = failures->items; failure < failures->items + failures->count; failure++) {
        if (passes && !passes(failure, command)) {
            failures->items[kept++] = *failure;
            continue;
        }
        if (taken.cause == NO_CAUSE) taken = *failure;
        failures->reported = max_size(failures->reported, failure->cause);
    }
    failures->count = kept;
    graph_unlock();
    return taken;
}

static cl_int explain(cl_command_queue queue, struct failure failure) {
    if (failure.cause == NO_CAUSE) return CL_SUCCESS;
    TRY(queue->device->ops->status(queue->device));
    TRY(context_status(queue->context));
    REQUIRE(failure.status != CL_COMPLETE, CL_OUT_OF_RESOURCES,
            "an earlier command of the queue came after one that failed on another queue");
    REQUIRE(failure.status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_OUT_OF_RESOURCES,
            "an earlier command of the queue failed to run, since an event that it waits for failed");
    return FAIL(CL_OUT_OF_RESOURCES, "an earlier command of the queue failed with error %d", failure.status);
}

// A library may watch a marker by a callback, and pass its failure on through a user event and a later marker.
static bool ends_with(const struct failure *failure, const struct command *command) {
    return failure->last <= command->position && (failure->cause == command->cause || !failure->has_work);
}

void failure_acknowledge(const struct command *command) {
    if (command->event.queue) take(&command->event.queue->failures, ends_with, command);
}

cl_int failures_take(cl_command_queue queue) { return explain(queue, take(&queue->failures, NULL, NULL)); }

static bool comes_before(const struct failure *failure, const struct command *command) {
    return failure->first <= command->follows || failure->cause == command->earlier_cause;
}

cl_int failures_take_before(const struct command *command) {
    cl_command_queue queue = command->event.queue;
    return command->earlier_cause == NO_CAUSE ? CL_SUCCESS
                                              : explain(queue, take(&queue->failures, comes_before, command));
}
