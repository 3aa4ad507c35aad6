#include "program/tuning_thread.h"

#include "base/gate.h"
#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct errand *first, **tail = &first;
static bool has_thread;

// Null ends the thread.
static struct errand *take_errand(void) {
    pthread_mutex_lock(&lock);
    struct errand *errand = first;
    if (errand) first = errand->next;
    if (!first) tail = &first;
    has_thread = errand;
    pthread_mutex_unlock(&lock);
    return errand;
}

static void *run_errands(void *unused) {
    for (struct errand *errand; (errand = take_errand());) {
        struct object *owner = errand->owner;
        if (owner->references > 1) errand->run(errand);
        release(owner);
        gate_resume(gate_pause()); // a fork waits for one errand, and not for all
    }
    return unused;
}

void errand_post(struct errand *errand) {
    pthread_mutex_lock(&lock);
    if (!has_thread) {
        has_thread = thread_start("weft tuning", 0, run_errands, NULL) == CL_SUCCESS;
        if (!has_thread) clear_reason();
    }
    if (has_thread) {
        retain(errand->owner);
        errand->next = NULL;
        *tail = errand;
        tail = &errand->next;
    }
    pthread_mutex_unlock(&lock);
}

void errands_after_fork(void) { has_thread = false; }
