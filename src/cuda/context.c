// Each GPU's primary context. Opening it takes over 100 ms, which a program can spend compiling.
#include "cuda/gpu.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_uint opening; // threads that are opening a context
static struct bell opened;
static pid_t opener;

static cl_int open_context(struct gpu *gpu) {
    pthread_mutex_lock(&gpu->open_lock);
    CUcontext context = gpu->context;
    cl_int status = context ? CL_SUCCESS : CUDA(cuDevicePrimaryCtxRetain, &context, gpu->handle);
    if (status == CL_SUCCESS) gpu->context = context;
    pthread_mutex_unlock(&gpu->open_lock);
    return status;
}

cl_int gpu_enter(struct gpu *gpu) {
    if (!gpu->context) TRY(open_context(gpu));
    return CUDA(cuCtxPushCurrent, gpu->context);
}

void gpu_leave(void) { cuda.cuCtxPopCurrent(&(CUcontext){0}); }

// A failure is reported when the context is first needed, and opened again.
static void *open_in_background(void *gpu) {
    open_context(gpu);
    opening--;
    bell_ring(&opened, INT_MAX);
    return NULL;
}

// CUDA must not be taken apart under such a thread. A forked child has none.
static void wait_until_opened(void) {
    for (unsigned seen = bell_read(&opened); opening && getpid() == opener; seen = bell_read(&opened))
        bell_wait(&opened, seen, 0, FOR_EVER);
}

static void guard_exit(void) {
    opener = getpid();
    atexit(wait_until_opened);
}

void gpu_wake(cl_device_id device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (gpu_of(device)->context) return;
    pthread_once(&once, guard_exit);
    opening++;
    if (thread_start("weft open", 0, open_in_background, device) == CL_SUCCESS) return;
    clear_reason();
    open_in_background(device);
}
