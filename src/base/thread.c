#include "base/thread.h"

#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_CORES = 8192 };

static cpu_set_t allowed_cores[MAX_CORES / CPU_SETSIZE];
static unsigned core_count;
static pthread_once_t cores_once = PTHREAD_ONCE_INIT;

// Reads the first line of a file in a control group's folder. It is empty if there is no such file.
static void read_control(const char *mount, const char *group, const char *name, char line[static 64]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, 64, file)) line[0] = '\0';
    if (file) fclose(file);
}

// The cores that one group's quota amounts to: cgroup v2 has "QUOTA PERIOD" in one file, v1 a file for each.
static size_t group_quota(const char *group, bool unified) {
    char line[64], *rest;
    read_control(unified ? "" : "/cpu", group, unified ? "cpu.max" : "cpu.cfs_quota_us", line);
    long quota = strtol(line, &rest, 10);
    if (quota <= 0) return MAX_CORES;
    if (!unified) read_control("/cpu", group, "cpu.cfs_period_us", line);
    long period = strtol(unified ? rest : line, NULL, 10);
    return period > 0 ? divide_up((size_t)quota, (size_t)period) : MAX_CORES;
}

// The least quota of the process's groups and their ancestors. Lines are "ID:CONTROLLERS:PATH".
static size_t cgroup_quota(void) {
    size_t cores = MAX_CORES;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return cores;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        bool unified = !strncmp(line, "0::", 3);
        char *group = strchr(line, '/');
        if (!group || !(unified || strstr(line, ":cpu:") || strstr(line, ":cpu,"))) continue;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            cores = min_size(cores, group_quota(group, unified));
        }
    }
    fclose(file);
    return cores;
}

static void find_cores(void) {
    sched_getaffinity(getpid(), sizeof allowed_cores, allowed_cores);
    size_t allowed = (size_t)CPU_COUNT_S(sizeof allowed_cores, allowed_cores);
    core_count = (unsigned)max_size(1, min_size(allowed, cgroup_quota()));
}

unsigned usable_cores(void) {
    pthread_once(&cores_once, find_cores);
    return core_count;
}

cl_int thread_start(const char *name, size_t stack_size, void *(*run)(void *), void *data) {
    // A fault has to reach the thread that caused it, or the application's handler for it would never run.
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) sigdelset(&blocked, FAULTS[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    if (stack_size) pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run, data);
    pthread_attr_destroy(&attributes);
    REQUIRE(!error, CL_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerrordesc_np(error));

    // The calling thread may be bound to one core, which the new one would inherit.
    pthread_once(&cores_once, find_cores);
    pthread_setaffinity_np(thread, sizeof allowed_cores, allowed_cores);
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return CL_SUCCESS;
}

void spin_pause(uint64_t elapsed) {
    if (elapsed < 2 * MICROSECOND)
        __builtin_ia32_pause();
    else
        sched_yield();
}

void bell_ring(struct bell *bell, int most_sleepers) {
    atomic_store_explicit(&bell->ringer, pthread_self(), memory_order_relaxed);
    atomic_store_explicit(&bell->ringer_core, sched_getcpu(), memory_order_relaxed);
    atomic_fetch_add(&bell->rings, 1);
    if (atomic_load(&bell->sleepers)) syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, most_sleepers);
}

void bell_wait(struct bell *bell, unsigned seen, uint64_t spin, uint64_t sleep) {
    // Spinning on the ringer's core only gets in its way, whereas a sleeper is woken on an idle one.
    if (bell->ringer_core == sched_getcpu() && !pthread_equal(bell->ringer, pthread_self())) spin = 0;
    for (uint64_t start = clock_now(), elapsed = 0; elapsed < spin; elapsed = clock_now() - start) {
        if (bell_read(bell) != seen) return;
        spin_pause(elapsed);
    }
    struct timespec timeout = {.tv_sec = (time_t)(sleep / SECOND), .tv_nsec = (long)(sleep % SECOND)};
    atomic_fetch_add(&bell->sleepers, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, seen, sleep == FOR_EVER ? NULL : &timeout);
    atomic_fetch_sub(&bell->sleepers, 1);
}
