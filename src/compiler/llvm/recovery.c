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

void rescue_fail(const char *message) {
    if (!current) return;
    if (shared_depth) is_broken = true;
    while (ledger_is_listing()) ledger_pause();
    text_printf(current->log, "error: %s\n", message);
    ledger_free_blocks();
    longjmp(current->exit, 1);
}

static void install_handlers(void) { llvm_catch_fatal_errors(rescue_fail); }

bool rescue_run(void (*work)(void *data), void *data, struct text *log) {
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

void rescue_begin_shared(void) {
    shared_depth++;
    ledger_pause();
}

void rescue_end_shared(void) {
    ledger_resume();
    shared_depth--;
}
