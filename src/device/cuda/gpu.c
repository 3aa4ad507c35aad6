// Each card's primary context. Opening it takes over 100 ms, which a program can spend compiling.
//
// Any library in the process may reset that context, which destroys its streams, events, modules and memory. CUDA tells
// nobody, and the handle stays the same, but the context's id does not. A driver before CUDA 12 has no such id. That of
// a small allocation, the canary, then takes its place, and is several times slower to ask for.
//
// A GPU whose context has been reset never reaches CUDA again, and the next OpenCL context gives the card a new one.
#include "device/cuda/gpu.h"

#include "schedule/monitor.h"

#include <stdlib.h>

// ---- Resets ----

// A canary that is gone has the id 0.
static CUresult find_id(const struct gpu *gpu, CUcontext context, unsigned long long *id) {
    *id = 0;
    if (!gpu->canary) return cuda.cuCtxGetId(context, id);
    CUresult result = cuda.cuCtxPushCurrent(context);
    if (result != CUDA_SUCCESS) return result;
    result = cuda.cuPointerGetAttributes(1, (int[]){CU_POINTER_ATTRIBUTE_BUFFER_ID}, (void *[]){id}, gpu->canary);
    gpu_leave();
    return result;
}

bool gpu_was_reset(struct gpu *gpu) {
    if (gpu->was_reset || !gpu->context) return gpu->was_reset;
    unsigned long long id;
    CUresult result = find_id(gpu, gpu->context, &id);
    if (result == CUDA_SUCCESS ? id != gpu->id : result == CUDA_ERROR_CONTEXT_IS_DESTROYED) gpu->was_reset = true;
    return gpu->was_reset;
}

cl_int gpu_check(struct gpu *gpu) { return gpu_was_reset(gpu) ? refuse_after_reset(gpu->device) : CL_SUCCESS; }

unsigned gpu_count_resets(cl_device_id device) {
    struct gpu *gpu = gpu_of(device);
    return gpu->earlier_resets + gpu_was_reset(gpu);
}

cl_int gpu_renew(struct card *card, struct gpu *old) {
    struct gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) return OUT_OF_MEMORY();
    *gpu = (struct gpu){.device = &card->device,
                        .earlier = old,
                        .earlier_resets = old ? old->earlier_resets + 1 : 0,
                        .open_lock = PTHREAD_MUTEX_INITIALIZER,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .bounce_lock = PTHREAD_MUTEX_INITIALIZER};
    gpu_init_memory(gpu);
    if (!atomic_compare_exchange_strong(&card->gpu, &old, gpu)) free(gpu);
    return CL_SUCCESS;
}

// Only the newest GPU is polled, so the work in the old one's streams has to fail first.
static void replace_if_reset(cl_device_id device) {
    struct gpu *gpu = gpu_of(device);
    if (!gpu_was_reset(gpu)) return;
    poll_devices();
    gpu_trim(device);
    if (gpu_renew(card_of(device), gpu) != CL_SUCCESS) clear_reason();
}

// ---- Opening ----

static cl_int place_canary(struct gpu *gpu, CUcontext context) {
    TRY(CUDA(cuCtxPushCurrent, context));
    cl_int status = CUDA(cuMemHostAlloc, (void **)&gpu->canary, 1, CU_MEMHOSTALLOC_PORTABLE);
    gpu_leave();
    return status;
}

static cl_int open_locked(struct gpu *gpu) {
    CUcontext context;
    TRY(CUDA(cuDevicePrimaryCtxRetain, &context, card_of(gpu->device)->handle));
    if (gpu->device->target.cuda_version < FIRST_CUDA_WITH_CONTEXT_IDS) TRY(place_canary(gpu, context));
    TRY(driver_check(find_id(gpu, context, &gpu->id), "asking for the context's id"));
    gpu->context = context;
    return CL_SUCCESS;
}

static cl_int open_context(struct gpu *gpu) {
    pthread_mutex_lock(&gpu->open_lock);
    cl_int status = gpu->context ? CL_SUCCESS : open_locked(gpu);
    pthread_mutex_unlock(&gpu->open_lock);
    return status;
}

cl_int gpu_enter_unchecked(struct gpu *gpu) {
    if (!gpu->context) TRY(open_context(gpu));
    return CUDA(cuCtxPushCurrent, gpu->context);
}

cl_int gpu_enter(struct gpu *gpu) { return gpu_check(gpu) ?: gpu_enter_unchecked(gpu); }

void gpu_leave(void) { cuda.cuCtxPopCurrent(&(CUcontext){0}); }

// A failure is reported when the context is first needed, and opened again.
static void *open_in_background(void *gpu) {
    open_context(gpu);
    return NULL;
}

void gpu_wake(cl_device_id device) {
    replace_if_reset(device);
    struct gpu *gpu = gpu_of(device);
    if (!gpu->context && thread_start("weft open", 0, open_in_background, gpu) != CL_SUCCESS) clear_reason();
    driver_load_assembler();
}
