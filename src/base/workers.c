#include "base/workers.h"

#include "base/arch.h"
#include "base/clock.h"
#include "base/gate.h"
#include "base/quota.h"

#include <sched.h>
#include <stdlib.h>

// Long enough to catch the next launch of a loop that waits for each.
#define IDLE_SPIN (100 * MICROSECOND)

struct share {
    _Alignas(128) _Atomic uint64_t next; // cores fetch cache lines in pairs
    uint64_t end;
    bool has_owner;
    int core; // on which the owner started
};

static _Thread_local unsigned own_share;
static _Thread_local bool is_worker;

void workers_init(struct workers *workers, const char *name, unsigned limit, size_t stack_size) {
    if (stack_size) limit = (unsigned)min_size(limit, max_size(usable_address_space() / 8 / stack_size, 1));
    *workers = (struct workers){.name = name, .limit = limit, .stack_size = stack_size};
    pthread_mutex_init(&workers->lock, NULL);
}

void workers_after_fork(struct workers *workers) {
    workers_init(workers, workers->name, workers->limit, workers->stack_size);
}

// Every core asks for the lock at the start of a task and at its end, and holds it for far less than a sleep takes.
static void lock(struct workers *workers) {
    enum { TRIES = 1000 };
    for (int i = 0; i < TRIES; i++) {
        if (!pthread_mutex_trylock(&workers->lock)) return;
        for (int j = 0; j < 4; j++) cpu_relax();
    }
    pthread_mutex_lock(&workers->lock);
}

static void dequeue(struct workers *workers, struct task *task) {
    if (!task->queued_in) return;
    atomic_store_explicit(&task->queued_in, NULL, memory_order_relaxed);
    *(task->previous ? &task->previous->next : &workers->first) = task->next;
    *(task->next ? &task->next->previous : &workers->last) = task->previous;
}

// Every share gets an owner, so the first item that is not done always has a thread, and later ones may wait for it.
// Returns whether another owner started on the calling thread's core.
static bool choose_share(struct task *task) {
    int core = sched_getcpu();
    bool is_crowded = false;
    for (own_share = (unsigned)core % task->max_threads; task->shares[own_share].has_owner;
         own_share = (own_share + 1) % task->max_threads)
        is_crowded |= task->shares[own_share].core == core;
    task->shares[own_share].has_owner = true;
    task->shares[own_share].core = core;
    return is_crowded;
}

// Linux often wakes a thread on its waker's core, and takes milliseconds to move one of the two to an idle core. The
// thread is not left bound, since other processes may want that core later.
static void leave_core(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
}

// Called with the lock held, which it gives up. Each thread wakes two more, so that no one pays for waking them all.
static void take_part(struct workers *workers, struct task *task) {
    task->active++;
    bool is_crowded = task->shares && choose_share(task);
    if (++task->taken == task->max_threads) dequeue(workers, task);
    bool more_wanted = workers->first;
    pthread_mutex_unlock(&workers->lock);
    if (more_wanted) eventcount_notify(&workers->wakeups, 2);
    if (is_crowded && is_worker) leave_core();

    OUTSIDE_THE_GATE(task->run(task));

    lock(workers);
    dequeue(workers, task);
    bool is_last = --task->active == 0;
    if (is_last) workers->wanted -= task->max_threads;
    pthread_mutex_unlock(&workers->lock);
    if (!is_last) return;
    free(task->shares);
    task->done(task);
}

static void *work(void *data) {
    struct workers *workers = data;
    is_worker = true;
    for (;;) {
        unsigned seen = eventcount_read(&workers->wakeups);
        lock(workers);
        if (workers->first) {
            take_part(workers, workers->first);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        eventcount_wait(&workers->wakeups, seen, IDLE_SPIN, FOR_EVER);
    }
}

static cl_int start_threads(struct workers *workers, unsigned wanted) {
    for (; workers->started < min_size(wanted, workers->limit); workers->started++) {
        cl_int status = thread_start(workers->name, workers->stack_size, work, workers);
        if (status != CL_SUCCESS) return workers->started ? CL_SUCCESS : status;
    }
    return CL_SUCCESS;
}

static cl_int divide_into_shares(struct task *task) {
    task->shares = aligned_alloc(_Alignof(struct share), task->max_threads * sizeof(struct share));
    if (!task->shares) return OUT_OF_MEMORY();
    uint64_t start = 0;
    for (unsigned i = 0; i < task->max_threads; i++) {
        uint64_t end = start + (task->items - start) / (task->max_threads - i);
        task->shares[i] = (struct share){start, end};
        start = end;
    }
    return CL_SUCCESS;
}

cl_int workers_submit(struct workers *workers, struct task *task) {
    if (task->max_threads > 1) TRY(divide_into_shares(task));
    lock(workers);
    cl_int status = start_threads(workers, workers->wanted + task->max_threads);
    if (status == CL_SUCCESS) {
        workers->wanted += task->max_threads;
        atomic_store_explicit(&task->queued_in, workers, memory_order_relaxed);
        task->previous = workers->last;
        *(workers->last ? &workers->last->next : &workers->first) = task;
        workers->last = task;
    } else {
        free(task->shares);
    }
    int sleepers_wanted = task->max_threads > 1 ? 2 : 1;
    pthread_mutex_unlock(&workers->lock);
    eventcount_notify(&workers->wakeups, sleepers_wanted);
    return status;
}

bool workers_join(struct workers *workers, struct task *task) {
    lock(workers);
    bool can_join = task->queued_in == workers && task->callers_may_join;
    if (can_join)
        take_part(workers, task);
    else
        pthread_mutex_unlock(&workers->lock);
    return can_join;
}

static bool claim_from(struct share *share, uint64_t least, uint64_t most, uint64_t *first, uint64_t *end) {
    enum { FRACTION = 8 };
    *first = atomic_load_explicit(&share->next, memory_order_relaxed);
    do {
        uint64_t left = share->end - *first;
        if (!left) return false;
        *end = *first + min_size(min_size(round_up(divide_up(left, FRACTION), least), most), left);
    } while (
        !atomic_compare_exchange_weak_explicit(&share->next, first, *end, memory_order_relaxed, memory_order_relaxed));
    return true;
}

bool task_claim(struct task *task, uint64_t most, uint64_t *first, uint64_t *end) {
    if (!task->shares) {
        *first = task->claimed;
        *end = task->claimed += min_size(most, task->items - *first);
        return *end > *first;
    }
    for (unsigned i = 0; i < task->max_threads; i++)
        if (claim_from(&task->shares[(own_share + i) % task->max_threads], max_size(task->grain, 1), most, first, end))
            return true;
    return false;
}
