// A stack costs memory only for the pages that are touched, but all of it counts under `ulimit -v` and `ulimit -d`.
// So it takes a share of those limits, and so do all stacks together.
#include "compiler/llvm/stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define LEAST_SIZE (64 * MIB) // holds any program within the limits of clang/limits.cpp
#define MOST_SIZE (512 * MIB)
#define GUARD_SIZE (64 * KIB)

// A stack gets one part in so many of the limit, and all together that many times as much.
enum { PARTS = 32, PARTS_FOR_ALL = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static size_t stacks;
static _Thread_local uintptr_t low_mark;

static size_t limit_of(int resource) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static void wait_for_turn(size_t most_stacks) {
    pthread_mutex_lock(&lock);
    while (stacks >= most_stacks) pthread_cond_wait(&freed, &lock);
    stacks++;
    pthread_mutex_unlock(&lock);
}

static void end_turn(void) {
    pthread_mutex_lock(&lock);
    stacks--;
    pthread_cond_broadcast(&freed);
    pthread_mutex_unlock(&lock);
}

// After mlockall(MCL_FUTURE) a new mapping is filled and counts as locked, but one that has been unlocked grows freely.
static char *map_unlocked(size_t size) {
    char *guard = mmap(NULL, GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED) return NULL;
    munlock(guard, GUARD_SIZE);
    char *whole = mremap(guard, GUARD_SIZE, GUARD_SIZE + size, MREMAP_MAYMOVE);
    if (whole == MAP_FAILED)
        munmap(guard, GUARD_SIZE);
    else if (mprotect(whole + GUARD_SIZE, size, PROT_READ | PROT_WRITE))
        munmap(whole, GUARD_SIZE + size);
    else
        return whole + GUARD_SIZE;
    return NULL;
}

// There is always room for two, so that a build does not have to wait for a variant that is compiled in the background.
bool stack_create(struct stack *stack) {
    size_t part = min_size(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)) / PARTS;
    stack->size = min_size(max_size(round_up(part, MIB), LEAST_SIZE), MOST_SIZE);
    wait_for_turn(max_size(PARTS_FOR_ALL * part / stack->size, 2));
    stack->bottom = map_unlocked(stack->size);
    if (!stack->bottom) end_turn();
    return stack->bottom;
}

void stack_free(struct stack stack) {
    munmap(stack.bottom - GUARD_SIZE, GUARD_SIZE + stack.size);
    end_turn();
}

void stack_enter(struct stack stack) { low_mark = (uintptr_t)stack.bottom + stack.size / 4; }

bool stack_is_low(void) { return (uintptr_t)__builtin_frame_address(0) < low_mark; }
