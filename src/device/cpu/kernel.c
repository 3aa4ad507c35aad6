// Loads kernels, and runs their work-groups on whichever threads take part.
#include "device/cpu/cpu.h"

#include "base/settings.h"
#include "device/cpu/checking.h"
#include "device/cpu/load.h"
#include "device/cpu/routines.h"

#include <stdlib.h>
#include <xmmintrin.h>

// What a kernel may take of the stack of an application's thread, whose size is unknown.
#define GUEST_STACK (32 * KIB)

struct cpu_kernel {
    struct loaded_kernel base;
    struct code_block block;
    group_function *entry;
    size_t scratch_size, scratch_per_item, scratch_alignment, local_size, frame_size;
};

size_t largest_frame(void) { return 63 * MIB + CHECKED_STACK_FACTOR * settings()->stack_size; }

cl_int cpu_load(cl_device_id device, const struct kernel_code *code, struct text *log, struct loaded_kernel **kernel) {
    (void)log;
    REQUIRE(code->frame_size <= largest_frame(), CL_OUT_OF_RESOURCES,
            "the kernel needs %zu bytes of stack, more than a worker has", code->frame_size);
    struct cpu_kernel *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    *made = (struct cpu_kernel){
        .base = {.max_group_size = device->info.max_group_size, .private_size = code->private_size, .cost = code->cost},
        .scratch_size = code->scratch_size,
        .scratch_per_item = code->scratch_per_item,
        .scratch_alignment = code->scratch_alignment,
        .local_size = code->local_size,
        .frame_size = code->frame_size,
    };
    cl_int status = object_load(code, &made->block, &made->entry);
    if (status == CL_SUCCESS)
        *kernel = &made->base;
    else
        free(made);
    return status;
}

void cpu_unload(cl_device_id device, struct loaded_kernel *kernel) {
    (void)device;
    code_block_free(&((struct cpu_kernel *)kernel)->block);
    free(kernel);
}

// ---- Each thread's scratch memory ----

static pthread_key_t scratch_key;
static _Thread_local struct blob scratch;

static void create_scratch_key(void) { pthread_key_create(&scratch_key, free); }

static void drop_scratch(void) {
    free(scratch.data);
    scratch = (struct blob){0};
    pthread_setspecific(scratch_key, NULL);
}

static cl_int reserve_scratch(size_t size) {
    if (size <= scratch.size) return CL_SUCCESS;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_scratch_key);
    drop_scratch();
    scratch.data = aligned_alloc(LOCAL_ALIGNMENT, size);
    REQUIRE(scratch.data, CL_OUT_OF_RESOURCES, "cannot allocate %zu bytes of private and local memory", size);
    scratch.size = size;
    pthread_setspecific(scratch_key, scratch.data);
    return CL_SUCCESS;
}

// ---- Where a pointer leads ----

static _Thread_local struct {
    const struct launch *launch;
    char *dynamic_local, *stack_top;
} running;

// A struct that a kernel only reads stays in the argument block.
enum memory_space space_of(const void *pointer) {
    const struct launch *launch = running.launch;
    const struct cpu_kernel *kernel = (const struct cpu_kernel *)launch->kernel;
    uintptr_t address = (uintptr_t)pointer, frame = (uintptr_t)__builtin_frame_address(0);
    if (address - round_up((uintptr_t)scratch.data, kernel->scratch_alignment) < kernel->local_size ||
        address - (uintptr_t)running.dynamic_local <= launch->dynamic_local)
        return SPACE_LOCAL;
    bool is_private = address - (uintptr_t)scratch.data < scratch.size ||
                      address - frame < (uintptr_t)running.stack_top - frame ||
                      address - (uintptr_t)launch->arguments <= launch->description->block_size;
    return is_private ? SPACE_PRIVATE : SPACE_GLOBAL;
}

// ---- Running ----

static const struct cpu_kernel *code_of(const struct launch *piece) { return (const struct cpu_kernel *)piece->kernel; }

static uint64_t group_count(const struct launch *piece) {
    return piece->info.group_count[0] * piece->info.group_count[1] * piece->info.group_count[2];
}

// The bytes of scratch memory that come before dynamic local memory: enough for every piece.
static size_t own_scratch(const struct launch *launch) {
    size_t size = 0;
    for (const struct launch *piece = launch; piece; piece = piece->next)
        size =
            max_size(size, code_of(piece)->scratch_size + code_of(piece)->scratch_per_item * launch_group_size(piece));
    return round_up(size, LOCAL_ALIGNMENT);
}

// The task numbers the groups of all pieces in a row.
static void run_claim(const struct launch *piece, uint64_t first, uint64_t end) {
    for (uint64_t start = 0; piece && start < end; start += group_count(piece), piece = piece->next) {
        uint64_t from = max_size(first, start) - start, to = min_size(end - start, group_count(piece));
        running.launch = piece;
        if (from < to)
            code_of(piece)->entry(piece->arguments, &piece->info, scratch.data, running.dynamic_local, from, to);
    }
}

static void run_claims(struct work *work) {
    for (uint64_t first, end; work->status == CL_SUCCESS && work_claim(work, UINT64_MAX, &first, &end);)
        run_claim(&work->launch, first, end);
}

static void run_groups(struct task *task) {
    enum { DEFAULT_FLOAT_CONTROL = 0x1f80, KEPT_SCRATCH = 16 * MIB };
    struct work *work = CONTAINER_OF(task, struct work, task);
    const struct launch *launch = &work->launch;
    size_t own = own_scratch(launch);
    work_set_status(work, reserve_scratch(own + round_up(launch->dynamic_local + 1, LOCAL_ALIGNMENT)));
    if (work->status != CL_SUCCESS) return;

    // The application may have set another rounding mode, or flushing, on this thread or on the one that started it.
    unsigned float_control = _mm_getcsr();
    _mm_setcsr(DEFAULT_FLOAT_CONTROL);
    running.dynamic_local = (char *)scratch.data + own;
    running.stack_top = __builtin_frame_address(0);
    if (work->device->target.checks_bounds)
        run_checked(work, run_claims);
    else
        run_claims(work);
    _mm_sfence(); // for streaming stores
    _mm_setcsr(float_control);
    if (scratch.size > KEPT_SCRATCH) drop_scratch();
}

size_t launch_stack(const struct launch *launch) {
    size_t size = 0;
    for (const struct launch *piece = launch; piece; piece = piece->next)
        size = max_size(size, code_of(piece)->frame_size);
    return size;
}

uint64_t plan_groups(struct work *work) {
    work->task.run = run_groups;
    work->task.items = 0;
    work->task.guests_allowed = launch_stack(&work->launch) <= GUEST_STACK;
    for (struct launch *piece = &work->launch; piece; piece = piece->next) {
        piece->info.report = work->launch.info.report;
        work->task.items += group_count(piece);
    }
    // Small groups go a thousand work-items at a time, as long as that leaves enough claims to balance the load.
    size_t fair_grain = work->task.items / (32 * (size_t)work->device->info.compute_units);
    work->task.grain = min_size(1024 / launch_group_size(&work->launch), fair_grain);
    return launch_cost(&work->launch) / 2;
}
