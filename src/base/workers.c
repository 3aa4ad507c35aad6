#include "base/workers.h"

#include "base/clock.h"

// Long enough to catch the next launch of a loop that waits for each.
#define IDLE_SPIN (100 * MICROSECOND)

void workers_init(struct workers *workers, const char *name, unsigned limit, size_t stack_size) {
    *workers = (struct workers){.name = name, .limit = limit, .stack_size = stack_size};
    pthread_mutex_init(&workers->lock, NULL);
}

static void dequeue(struct workers *workers, struct task *task) {
    if (!task->is_queued) return;
    task->is_queued = false;
    *(task->previous ? &task->previous->next : &workers->first) = task->next;
    *(task->next ? &task->next->previous : &workers->last) = task->previous;
}

// Called with the lock held, which it gives up. Each thread wakes two more, so that no one pays for waking them all.
static void take_part(struct workers *workers, struct task *task) {
    task->active++;
    if (++task->taken == task->seats) dequeue(workers, task);
    bool more_wanted = workers->first;
    pthread_mutex_unlock(&workers->lock);
    if (more_wanted) bell_ring(&workers->bell, 2);

    task->run(task);

    pthread_mutex_lock(&workers->lock);
    dequeue(workers, task);
    bool is_last = --task->active == 0;
    if (is_last) workers->wanted -= task->seats;
    pthread_mutex_unlock(&workers->lock);
    if (is_last) task->done(task);
}

static void *work(void *data) {
    struct workers *workers = data;
    for (;;) {
        unsigned seen = bell_read(&workers->bell);
        pthread_mutex_lock(&workers->lock);
        if (workers->first) {
            take_part(workers, workers->first);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        bell_wait(&workers->bell, seen, IDLE_SPIN, FOR_EVER);
    }
}

static cl_int start_threads(struct workers *workers, unsigned wanted) {
    for (; workers->started < min_size(wanted, workers->limit); workers->started++) {
        cl_int status = thread_start(workers->name, workers->stack_size, work, workers);
        if (status != CL_SUCCESS) return workers->started ? CL_SUCCESS : status;
    }
    return CL_SUCCESS;
}

cl_int workers_submit(struct workers *workers, struct task *task) {
    pthread_mutex_lock(&workers->lock);
    cl_int status = start_threads(workers, workers->wanted + task->seats);
    if (status == CL_SUCCESS) {
        workers->wanted += task->seats;
        task->is_queued = true;
        task->previous = workers->last;
        *(workers->last ? &workers->last->next : &workers->first) = task;
        workers->last = task;
    }
    int sleepers_wanted = task->seats > 1 ? 2 : 1;
    pthread_mutex_unlock(&workers->lock);
    bell_ring(&workers->bell, sleepers_wanted);
    return status;
}

bool workers_join(struct workers *workers, struct task *task) {
    pthread_mutex_lock(&workers->lock);
    bool can_join = task->is_queued && task->guests_allowed;
    if (can_join)
        take_part(workers, task);
    else
        pthread_mutex_unlock(&workers->lock);
    return can_join;
}

bool task_claim(struct task *task, uint64_t most, uint64_t *first, uint64_t *end) {
    *first = atomic_load_explicit(&task->claimed, memory_order_relaxed);
    do {
        if (*first == task->items) return false;
        uint64_t left = task->items - *first;
        *end = *first + min_size(most, task->seats == 1 ? left : divide_up(left, 4 * (size_t)task->seats));
    } while (!atomic_compare_exchange_weak_explicit(&task->claimed, first, *end, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}
