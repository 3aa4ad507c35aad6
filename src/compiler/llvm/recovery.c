#include "compiler/llvm/recovery.h"

#include "compiler/llvm/allocations.h"
#include "compiler/llvm/support.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

static _Thread_local struct attempt {
    jmp_buf exit;
    struct text *log;
} *current;
static _Thread_local unsigned shared_depth;
static atomic_bool is_broken;

void recovery_fail(const char *message) {
    if (!current) return;
    if (shared_depth) is_broken = true;
    while (tracking_is_on()) tracking_pause();
    text_printf(current->log, "error: %s\n", message);
    free_tracked_blocks();
    longjmp(current->exit, 1);
}

static void install_handlers(void) { llvm_catch_fatal_errors(recovery_fail); }

bool recovery_run(void (*work)(void *data), void *data, struct text *log) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    if (is_broken) {
        text_printf(log, "error: LLVM ran out of memory while it was starting, and is lost to this process\n");
        return false;
    }
    struct attempt attempt = {.log = log};
    current = &attempt;
    if (setjmp(attempt.exit)) {
        current = NULL;
        return false;
    }
    work(data);
    current = NULL;
    return true;
}

void recovery_begin_shared(void) {
    shared_depth++;
    tracking_pause();
}

void recovery_end_shared(void) {
    tracking_resume();
    shared_depth--;
}
