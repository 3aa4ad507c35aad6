// Polling serves every stream from one thread, and, unlike a host function in a stream, still works after a fault.
// While something depends on it, the monitor spins for a moment and then naps between polls. Otherwise it only tidies
// up now and then.
#include "schedule/monitor.h"

#include "base/clock.h"

#include <sys/prctl.h>

#define SPIN_TIME (100 * MICROSECOND)
#define SHORTEST_NAP (30 * MICROSECOND)
#define LONGEST_NAP (2 * MILLISECOND)
#define TIDY_INTERVAL (5 * MILLISECOND)
#define IDLE_BEFORE_PARKING (200 * MILLISECOND)
enum { NAP_SHARE = 64 };

static struct {
    _Atomic uint64_t begun, ended;
} counts[MAX_PLACES];
static atomic_uint place_limit; // no device from this place on has ever been busy

static atomic_int demand;
static atomic_bool is_started, is_parked;
static struct eventcount wakeups;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static bool is_busy(unsigned place) { return counts[place].ended != counts[place].begun; }

static bool any_is_busy(void) {
    for (unsigned place = 0; place < place_limit; place++)
        if (is_busy(place)) return true;
    return false;
}

bool poll_devices(void) {
    bool was_busy = false;
    for (unsigned place = 0; place < place_limit; place++) {
        if (!is_busy(place)) continue;
        was_busy = true;
        works_ended(device_at(place)->ops->poll(device_at(place)));
    }
    return was_busy;
}

uint64_t polling_interval(uint64_t waited) { return min_size(max_size(waited / NAP_SHARE, SHORTEST_NAP), LONGEST_NAP); }

// ---- The thread ----

static void park(unsigned seen) {
    is_parked = true;
    if (!any_is_busy()) eventcount_wait(&wakeups, seen, 0, FOR_EVER);
    is_parked = false;
}

static void *watch(void *unused) {
    (void)unused;
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    uint64_t called_at = 0, busy_at = 0;
    for (unsigned seen = 0;;) {
        uint64_t now = clock_now();
        unsigned count = eventcount_read(&wakeups);
        if (count != seen) called_at = busy_at = now;
        seen = count;
        bool is_needed = demand > 0 && any_is_busy();
        uint64_t waited = now - called_at;
        if (is_needed || waited >= SPIN_TIME) poll_devices();
        if (any_is_busy()) busy_at = now;

        if (waited < SPIN_TIME)
            spin_pause(waited);
        else if (is_needed)
            eventcount_wait(&wakeups, seen, 0, polling_interval(waited));
        else if (now - busy_at < IDLE_BEFORE_PARKING)
            eventcount_wait(&wakeups, seen, 0, TIDY_INTERVAL);
        else
            park(seen);
    }
    return NULL;
}

cl_int monitor_start(void) {
    if (is_started) return CL_SUCCESS;
    pthread_mutex_lock(&starting);
    cl_int status = is_started ? CL_SUCCESS : thread_start("weft monitor", 0, watch, NULL);
    is_started = status == CL_SUCCESS;
    pthread_mutex_unlock(&starting);
    return status;
}

// ---- What it watches ----

void monitor_work_begins(cl_device_id device) {
    unsigned limit = place_limit;
    while (limit <= device->place && !atomic_compare_exchange_weak(&place_limit, &limit, device->place + 1)) continue;
    counts[device->place].begun++;
    if (demand > 0 || is_parked) eventcount_notify(&wakeups, 1);
}

void monitor_work_ends(cl_device_id device) { counts[device->place].ended++; }

void monitor_demand(int change) {
    demand += change;
    if (change > 0 && any_is_busy()) eventcount_notify(&wakeups, 1);
}

void monitor_after_fork(void) {
    is_started = is_parked = false;
    for (unsigned place = 0; place < place_limit; place++) counts[place].ended = counts[place].begun;
}
