// Turns work into a task, and runs it on the calling thread if it is sure to be short, or else on the workers.
#include "device/cpu/cpu.h"

#include "base/clock.h"
#include "commands/batch.h"
#include "platform/platform.h"

#include <stdlib.h>
#include <string.h>

// Handing work to a sleeping thread takes about this long, so each thread should get at least as much.
#define SHORT_WORK (20 * MICROSECOND)
#define PIECE (256 * KIB)
enum { BYTES_PER_NANOSECOND = 8 };

// ---- Copies, fills and calls ----

static void run_copy(struct task *task) {
    struct work *work = CONTAINER_OF(task, struct work, task);
    bool is_large = region_size(work->copy.region) >= LARGE_COPY;
    for (uint64_t first, end; work_claim(work, UINT64_MAX, &first, &end);) {
        for (uint64_t i = first; i < end; i++) {
            struct copy piece = copy_piece(&work->copy, PIECE, i);
            copy_on_host(&piece, is_large);
        }
    }
}

static void fill_bytes(char *address, size_t size, const struct fill *fill) {
    if (fill->pattern_size == 1) {
        memset(address, fill->pattern[0], size);
        return;
    }
    unsigned char repeated[MAX_PATTERN];
    for (size_t i = 0; i < MAX_PATTERN; i++) repeated[i] = fill->pattern[i & (fill->pattern_size - 1)];
    for (; size >= MAX_PATTERN; address += MAX_PATTERN, size -= MAX_PATTERN) memcpy(address, repeated, MAX_PATTERN);
    memcpy(address, repeated, size);
}

static void run_fill(struct task *task) {
    struct work *work = CONTAINER_OF(task, struct work, task);
    const struct fill *fill = &work->fill;
    for (uint64_t first, end; work_claim(work, UINT64_MAX, &first, &end);)
        fill_bytes(fill->address + first * PIECE, min_size(end * PIECE, fill->size) - first * PIECE, fill);
}

static void run_call(struct task *task) {
    struct work *work = CONTAINER_OF(task, struct work, task);
    for (uint64_t first, end; work_claim(work, 1, &first, &end);) work->call.function(work->call.arguments);
}

static void describe_task(struct task *task, void (*run)(struct task *), uint64_t items, bool guests_allowed) {
    task->run = run;
    task->items = items;
    task->guests_allowed = guests_allowed;
}

static void run_batch(struct task *task);

// Returns about how many nanoseconds one thread needs for the work at most.
static uint64_t plan_task(struct work *work) {
    switch (work->kind) {
    case WORK_LAUNCH: return plan_groups(work);
    case WORK_COPY: {
        const size_t *region = work->copy.region;
        describe_task(&work->task, run_copy, copy_piece_count(&work->copy, PIECE), true);
        return region_size(region) / BYTES_PER_NANOSECOND + region[1] * region[2];
    }
    case WORK_FILL:
        describe_task(&work->task, run_fill, divide_up(work->fill.size, PIECE), true);
        return work->fill.size / BYTES_PER_NANOSECOND;
    case WORK_BATCH: describe_task(&work->task, run_batch, 1, true); return work->batch->time;
    default: describe_task(&work->task, run_call, 1, false); return UINT64_MAX;
    }
}

// ---- Batches: short works in a row, on one thread ----

static void run_step(struct work *batch, struct work step) {
    if (step.kind == WORK_NOTHING) return;
    plan_task(&step);
    step.task.run(&step.task);
    if (step.status == CL_SUCCESS) return;
    work_set_status(batch, FAIL(step.status, "%s", step.reason ?: "out of host memory"));
    free(step.reason);
}

static void run_batch(struct task *task) {
    struct work *work = CONTAINER_OF(task, struct work, task);
    const struct recording *steps = &work->batch->steps;
    for (uint64_t first, end; work_claim(work, 1, &first, &end);)
        for (cl_uint i = 0; i < steps->count && work->status == CL_SUCCESS; i++)
            run_step(work, steps->items[i].model->work);
}

// UINT64_MAX if not every thread can run it. Planning writes to the further pieces of a launch, which runs share.
static uint64_t step_time(struct work step) {
    if (step.kind == WORK_NOTHING) return 0;
    if (step.kind == WORK_LAUNCH && step.launch.next) return UINT64_MAX;
    uint64_t time = plan_task(&step);
    return step.task.guests_allowed ? time : UINT64_MAX;
}

bool cpu_can_batch(const struct work *work) { return step_time(*work) < SHORT_WORK; }

cl_int cpu_prepare_batch(cl_device_id device, struct batch *batch) {
    (void)device;
    for (cl_uint i = 0; i < batch->steps.count; i++) batch->time += step_time(batch->steps.items[i].model->work);
    return CL_SUCCESS;
}

// ---- Workers ----

// A stack counts in full under `ulimit -v` and mlockall. So there is a pool for each of a few sizes, and threads with a
// large one start only for work that needs it.
static struct workers pools[3];

// For the driver's own frames, and the application's signal handlers.
#define STACK_MARGIN (256 * KIB)

// What a thread usually has.
#define NATIVE_KERNEL_STACK (8 * MIB)

static void start_pools(void) {
    const size_t sizes[COUNT_OF(pools)] = {MIB, 10 * MIB, largest_frame() + STACK_MARGIN};
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        workers_init(&pools[i], "weft cpu", host_device()->info.compute_units, sizes[i]);
}

static struct workers *pool_for(size_t stack) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_pools);
    struct workers *workers = pools;
    while (workers->stack_size < stack + STACK_MARGIN) workers++;
    return workers;
}

static size_t stack_for(const struct work *work) {
    if (work->kind == WORK_LAUNCH) return launch_stack(&work->launch);
    return work->kind == WORK_CALL ? NATIVE_KERNEL_STACK : 0;
}

// ---- The device's operations ----

void cpu_prepare(struct work *work) { work->route = ROUTE_THREADS; }

bool cpu_submit(struct work *work, struct work *const *after, size_t after_count) {
    (void)after, (void)after_count;
    struct task *task = &work->task;
    uint64_t time = plan_task(work);
    struct workers *workers = pool_for(stack_for(work));
    size_t most_seats = min_size(work->device->info.compute_units, workers->limit);
    task->seats = (unsigned)min_size(min_size(task->items, most_seats), time / SHORT_WORK + 1);
    if (time < SHORT_WORK && task->guests_allowed) {
        task->run(task);
        if (work->is_timed) work->ended_at = clock_now();
        return false;
    }
    return work_give_to(work, workers);
}

// What a guest may take part in needs little stack.
bool cpu_assist(struct work *work) { return workers_join(pool_for(0), &work->task); }

void cpu_after_fork(cl_device_id device) {
    (void)device;
    for (size_t i = 0; i < COUNT_OF(pools); i++) workers_after_fork(&pools[i]);
}
