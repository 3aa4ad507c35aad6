// A waiter first makes itself useful: it polls the devices, and takes part in work on the host's threads. When that
// has led nowhere for a while, it sleeps and leaves the polling to the monitor.
#include "core/wait.h"

#include "base/clock.h"
#include "core/graph.h"
#include "core/monitor.h"

#include <limits.h>

// Being woken takes tens of microseconds, so a wait has to be long before that is lost in it. A spinning thread is
// cheap beside a GPU, but takes a core from the host's workers.
#define SPIN_FOR_STREAMS (2 * MILLISECOND)
#define SPIN_FOR_THREADS (100 * MICROSECOND)

static struct bell completions;

void wake_sleeping_waiters(void) { bell_ring(&completions, INT_MAX); }

// Running work that the command cannot complete without, retained. Helping with any other could delay the waiter.
static struct command *find_work_to_assist(struct command *command) {
    cl_command_queue queue = command->event.queue;
    graph_lock();
    if (queue && is_in_order(queue) && command->stage != STAGE_COMPLETE) command = queue->oldest;
    bool is_suitable = command->status == CL_RUNNING && command->work.route == ROUTE_THREADS;
    if (is_suitable) retain(command);
    graph_unlock();
    return is_suitable ? command : NULL;
}

static bool assist(struct command *command) {
    struct command *running = find_work_to_assist(command);
    bool did_assist = running && running->work.device->ops->assist(&running->work);
    release(running);
    return did_assist;
}

static void sleep_until_complete(struct command *command) {
    graph_lock();
    command->is_awaited = true;
    graph_unlock();
    monitor_demand(+1);
    for (unsigned seen = bell_read(&completions); command->stage != STAGE_COMPLETE; seen = bell_read(&completions)) {
        if (!monitor_is_on_duty()) poll_devices();
        bell_wait(&completions, seen, 0, monitor_is_on_duty() ? SECOND : MILLISECOND);
    }
    monitor_demand(-1);
}

void command_wait(struct command *command) {
    if (command->stage == STAGE_COMPLETE) return;
    uint64_t start = clock_now();
    while (command->stage != STAGE_COMPLETE) {
        if (assist(command)) start = clock_now();
        uint64_t patience = poll_devices() ? SPIN_FOR_STREAMS : SPIN_FOR_THREADS;
        if (command->stage == STAGE_COMPLETE) return;
        uint64_t elapsed = clock_now() - start;
        if (elapsed < patience)
            spin_pause(elapsed);
        else
            sleep_until_complete(command);
    }
}
