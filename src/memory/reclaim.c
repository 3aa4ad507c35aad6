// Only commands that can move by themselves are waited for, so none behind a user event is. A round waits for those
// that were there when it began. Another thread may take the memory first, so there are several rounds, but it may also
// enqueue for ever, so their number is bounded.
#include "memory/reclaim.h"

#include "base/clock.h"
#include "platform/platform.h"
#include "schedule/graph.h"
#include "schedule/monitor.h"
#include "schedule/order.h"

#include <limits.h>

enum { MOST_ROUNDS = 16 };

static atomic_size_t expected, expected_host_bytes;
static _Atomic uint64_t arrivals;
static struct bell bell;

void reclaim_expect(size_t host_bytes) {
    expected++;
    expected_host_bytes += host_bytes;
}

void reclaim_arrived(size_t host_bytes) {
    expected_host_bytes -= host_bytes;
    arrivals++;
    expected--;
    bell_ring(&bell, INT_MAX);
}

// Under the graph's lock.
static bool any_can_move(uint64_t horizon) {
    for (cl_command_queue queue = order_busy_queues(); queue; queue = LIST_NEXT(queue, link)) {
        for (const struct command *command = queue->oldest; command && command->serial <= horizon;
             command = command->newer)
            if (command->stage < STAGE_FINISHED && !command->is_held) return true;
    }
    return false;
}

static bool is_worth_waiting(struct reclaim *reclaim) {
    if (!expected || graph_has_caller()) return false;
    graph_lock();
    bool can_move = any_can_move(reclaim->horizon);
    if (!can_move && reclaim->rounds++ < MOST_ROUNDS) {
        reclaim->horizon = order_last_serial();
        can_move = any_can_move(reclaim->horizon);
    }
    graph_unlock();
    return can_move;
}

bool reclaim_wait(struct reclaim *reclaim) {
    if (reclaim->is_over) return false;
    for (uint64_t start = clock_now();;) {
        unsigned seen = bell_read(&bell);
        // One more attempt follows even so, for what has been freed since the last.
        reclaim->is_over = !is_worth_waiting(reclaim);
        if (reclaim->is_over || arrivals != reclaim->arrivals) break;
        poll_devices();
        bell_wait(&bell, seen, 0, polling_interval(clock_now() - start));
    }
    reclaim->arrivals = arrivals;
    clear_reason();
    return true;
}

void reclaim_excess(void) {
    struct reclaim reclaim = {0};
    while (expected_host_bytes > host_device()->info.global_memory / 2 && reclaim_wait(&reclaim)) continue;
}
