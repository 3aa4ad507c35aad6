// A command whose wait list has a failure is skipped. One that only comes after a failure, by the order of a queue,
// runs on whatever data there is, and so does one that waits for that in turn. Its event succeeds, but it is *tainted*,
// and its queue reports the failure like one of its own. A queue is tainted only once by each cause.
#include "schedule/fault.h"

// ---- Spreading ----

static cl_int failure_after(const struct command *dependency) {
    REQUIRE(dependency->move, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waits for failed");
    return FAIL(CL_OUT_OF_RESOURCES, "its data could not be moved: %s", dependency->work.reason ?: "unknown error");
}

void fault_inherit(struct command *command, const struct command *dependency, bool is_needed) {
    command->taint = max_size(command->taint, dependency->taint);
    if (!is_needed || dependency->work.status == CL_SUCCESS || command->work.status != CL_SUCCESS) return;
    command->cause = dependency->cause;
    work_set_status(&command->work, failure_after(dependency));
}

static void add(struct faults *faults, uint64_t cause, const struct command *command) {
    struct fault *fault = faults->items, *end = fault + faults->count;
    while (fault < end && fault->cause != cause) fault++;
    if (fault == faults->items + COUNT_OF(faults->items)) {
        // The last then stands for several causes, of which no single event tells.
        fault--;
        fault->cause = max_size(fault->cause, cause);
        fault->last = UINT64_MAX;
    } else if (fault == end) {
        *fault = (struct fault){cause, command->position, command->position, command->work.status};
        faults->count++;
    } else if (command->work.status == CL_SUCCESS) {
        return;
    }
    fault->has_work |= command->event.type != CL_COMMAND_MARKER && command->event.type != CL_COMMAND_BARRIER;
    fault->first = min_size(fault->first, command->position);
    fault->last = max_size(fault->last, command->position);
}

void fault_note(struct command *command) {
    static uint64_t latest_cause = CAUSE_RETURNED;
    bool has_failed = command->work.status != CL_SUCCESS;
    if (has_failed && command->cause == NO_CAUSE) command->cause = ++latest_cause;
    if (!command->event.queue) {
        command->taint = NO_CAUSE;
        return;
    }
    struct faults *faults = &command->event.queue->faults;
    if (command->taint <= faults->reported) command->taint = NO_CAUSE;
    if (command->cause > CAUSE_RETURNED) {
        add(faults, command->cause, command);
        command->taint = max_size(command->taint, command->cause);
    } else if (command->taint != NO_CAUSE) {
        add(faults, command->taint, command);
    }
    for (const struct fault *fault = faults->items; fault < faults->items + faults->count; fault++)
        if (fault->first <= command->follows) command->taint = max_size(command->taint, fault->cause);
}

// ---- Reporting ----

typedef bool fault_test(const struct fault *fault, const struct command *command);

// Forgets the faults that pass the test, and returns the first of them, or one without a cause.
static struct fault take(struct faults *faults, fault_test *passes, const struct command *command) {
    struct fault taken = {NO_CAUSE};
    if (!faults->count) return taken;
    graph_lock();
    unsigned kept = 0;
    for (const struct fault *fault = faults->items; fault < faults->items + faults->count; fault++) {
        if (passes && !passes(fault, command)) {
            faults->items[kept++] = *fault;
            continue;
        }
        if (taken.cause == NO_CAUSE) taken = *fault;
        faults->reported = max_size(faults->reported, fault->cause);
    }
    faults->count = kept;
    graph_unlock();
    return taken;
}

static cl_int report(cl_command_queue queue, struct fault fault) {
    if (fault.cause == NO_CAUSE) return CL_SUCCESS;
    TRY(queue->device->ops->status(queue->device));
    TRY(context_status(queue->context));
    REQUIRE(fault.status != CL_COMPLETE, CL_OUT_OF_RESOURCES,
            "an earlier command of the queue came after one that failed on another queue");
    REQUIRE(fault.status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_OUT_OF_RESOURCES,
            "an earlier command of the queue failed to run, since an event that it waits for failed");
    return FAIL(CL_OUT_OF_RESOURCES, "an earlier command of the queue failed with error %d", fault.status);
}

// A library may watch a marker by a callback, and pass its failure on through a user event and a later marker.
static bool ends_with(const struct fault *fault, const struct command *command) {
    return fault->last <= command->position && (fault->cause == command->cause || !fault->has_work);
}

void fault_acknowledge(const struct command *command) {
    if (command->event.queue) take(&command->event.queue->faults, ends_with, command);
}

cl_int faults_take(cl_command_queue queue) { return report(queue, take(&queue->faults, NULL, NULL)); }

static bool comes_before(const struct fault *fault, const struct command *command) {
    return fault->first <= command->follows || fault->cause == command->taint;
}

cl_int faults_take_before(const struct command *command) {
    cl_command_queue queue = command->event.queue;
    return command->taint == NO_CAUSE ? CL_SUCCESS : report(queue, take(&queue->faults, comes_before, command));
}
