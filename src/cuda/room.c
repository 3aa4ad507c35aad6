// Keeps managed memory within what the card has free. CUDA grants any amount of it, and a card that has to evict pages
// to make room for others can hang. So each byte of it has room kept, which device memory may not take either.
#include "cuda/gpu.h"

// For the pooled blocks, which have no room kept, and for page tables and code.
#define MARGIN (2 * MANAGED_POOL)

// CUDA counts as free the room of managed pages that are elsewhere, and does not say how many those are. So a
// measurement gives only two bounds, which meet when there is no managed memory.
static cl_int measure(struct gpu *gpu) {
    size_t free, total;
    TRY(CUDA(cuMemGetInfo, &free, &total));
    pthread_mutex_lock(&gpu->room_lock);
    size_t least = free + gpu->allocated;
    gpu->room = min_size(max_size(gpu->room, least), least + gpu->reserved);
    pthread_mutex_unlock(&gpu->room_lock);
    return CL_SUCCESS;
}

static bool add_if_fits(struct gpu *gpu, size_t *count, size_t size) {
    pthread_mutex_lock(&gpu->room_lock);
    bool is_cudas_job = count == &gpu->allocated && !gpu->reserved;
    bool fits = is_cudas_job || gpu->allocated + gpu->reserved + size + MARGIN <= gpu->room;
    if (fits) *count += size;
    pthread_mutex_unlock(&gpu->room_lock);
    return fits;
}

static void subtract(struct gpu *gpu, size_t *count, size_t size) {
    pthread_mutex_lock(&gpu->room_lock);
    *count -= size;
    pthread_mutex_unlock(&gpu->room_lock);
}

static cl_int measure_and_add(struct gpu *gpu, size_t *count, size_t size) {
    TRY(gpu_enter(gpu));
    cl_int status = measure(gpu);
    gpu_leave();
    TRY(status);
    REQUIRE(add_if_fits(gpu, count, size), CL_OUT_OF_RESOURCES,
            "%s has no room for %zu more bytes beside its buffers and shared virtual memory", gpu->device.info.name,
            size);
    return CL_SUCCESS;
}

cl_int room_take(struct gpu *gpu, size_t size) {
    return add_if_fits(gpu, &gpu->allocated, size) ? CL_SUCCESS : measure_and_add(gpu, &gpu->allocated, size);
}

void room_give(struct gpu *gpu, size_t size) { subtract(gpu, &gpu->allocated, size); }

// What an allocation takes once the pool and CUDA have rounded it up.
static size_t footprint(size_t size) { return size > MIB ? round_up(size, 2 * MIB) : round_up(size + size / 8, 512); }

// Other processes take memory too, so the card is asked again whenever the reserved bytes enter another MiB.
cl_int gpu_reserve(cl_device_id device, size_t size) {
    struct gpu *gpu = gpu_of(device);
    size = footprint(size);
    pthread_mutex_lock(&gpu->room_lock);
    bool is_small_step = gpu->reserved % MIB + size < MIB;
    pthread_mutex_unlock(&gpu->room_lock);
    if (is_small_step && add_if_fits(gpu, &gpu->reserved, size)) return CL_SUCCESS;
    if (measure_and_add(gpu, &gpu->reserved, size) == CL_SUCCESS) return CL_SUCCESS;
    clear_reason();
    gpu_trim(device);
    return measure_and_add(gpu, &gpu->reserved, size);
}

void gpu_unreserve(cl_device_id device, size_t size) {
    subtract(gpu_of(device), &gpu_of(device)->reserved, footprint(size));
}
