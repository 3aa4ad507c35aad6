#include "schedule/callback.h"

#include "base/clock.h"
#include "base/gate.h"
#include "schedule/graph.h"
#include "schedule/monitor.h"

#include <stdlib.h>

// Long enough to catch the next callback of a loop that waits for each.
#define IDLE_SPIN (100 * MICROSECOND)

struct callback {
    struct command *command; // retained once the callback is due
    cl_int status;
    event_callback function;
    void *data;
    struct callback *next;
};

static struct callback *_Atomic due; // newest first
static struct bell bell;
static bool is_started; // under the graph's lock

static struct callback *reversed(struct callback *list) {
    struct callback *result = NULL;
    for (struct callback *next; list; list = next) {
        next = list->next;
        list->next = result;
        result = list;
    }
    return result;
}

static void *run_callbacks(void *unused) {
    (void)unused;
    for (;;) {
        unsigned seen = bell_read(&bell);
        for (struct callback *callback = reversed(atomic_exchange(&due, NULL)), *next; callback; callback = next) {
            next = callback->next;
            OUTSIDE_THE_GATE(callback->function(&callback->command->event, callback->status, callback->data));
            release(callback->command);
            free(callback);
        }
        bell_wait(&bell, seen, IDLE_SPIN, FOR_EVER);
    }
}

static cl_int start_thread(void) {
    if (!is_started) TRY(thread_start("weft callbacks", 0, run_callbacks, NULL));
    is_started = true;
    return CL_SUCCESS;
}

static void post(struct callback *callback) {
    start_thread(); // only a forked child can lack it here
    retain(callback->command);
    if (callback->command->status < 0) callback->status = callback->command->status;
    callback->next = due;
    while (!atomic_compare_exchange_weak(&due, &callback->next, callback)) continue;
    bell_ring(&bell, 1);
}

// Posts the callbacks for one status, oldest first, and returns the others.
static struct callback *post_those_for(struct callback *list, cl_int status) {
    struct callback *others = NULL;
    for (struct callback *callback = reversed(list), *next; callback; callback = next) {
        next = callback->next;
        if (callback->status == status) {
            monitor_demand(-1);
            post(callback);
        } else {
            callback->next = others;
            others = callback;
        }
    }
    return others;
}

void callbacks_post_due(struct command *command) {
    for (cl_int status = CL_RUNNING; command->callbacks && status >= CL_COMPLETE && status >= command->status; status--)
        command->callbacks = post_those_for(command->callbacks, status);
}

static void attach(struct callback *callback) {
    struct command *command = callback->command;
    cl_int wanted = callback->status;
    if (command->status <= wanted) {
        post(callback);
        return;
    }
    monitor_demand(+1);
    callback->next = command->callbacks;
    command->callbacks = callback;
    // A command starts to run without the lock, and may just have missed the callback.
    if (command->status <= wanted) callbacks_post_due(command);
}

cl_int callback_add(struct command *command, cl_int status, event_callback function, void *data) {
    struct callback *callback = malloc(sizeof *callback);
    if (!callback) return OUT_OF_MEMORY();
    *callback = (struct callback){command, status, function, data};
    graph_lock();
    cl_int result = start_thread();
    if (result == CL_SUCCESS)
        attach(callback);
    else
        free(callback);
    graph_unlock();
    return result;
}

void callbacks_discard(struct command *command) {
    for (struct callback *callback = command->callbacks, *next; callback; callback = next) {
        next = callback->next;
        monitor_demand(-1);
        free(callback);
    }
}

void callbacks_after_fork(void) {
    is_started = false;
    due = NULL;
}
