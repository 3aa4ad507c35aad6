// Keeps managed memory within what the card has free. CUDA grants any amount of it, and a card that has to evict pages
// to make room for others can hang. So each byte of it has room kept, which device memory may not take either.
#include "device/cuda/gpu.h"

// For the pooled blocks, which have no room kept, and for page tables and code.
#define MARGIN (2 * MANAGED_POOL)

static size_t read_count(struct gpu *gpu, const size_t *count) {
    pthread_mutex_lock(&gpu->room_lock);
    size_t value = *count;
    pthread_mutex_unlock(&gpu->room_lock);
    return value;
}

static void subtract(struct gpu *gpu, size_t *count, size_t size) {
    pthread_mutex_lock(&gpu->room_lock);
    *count -= size;
    pthread_mutex_unlock(&gpu->room_lock);
}

static bool add_if_fits(struct gpu *gpu, size_t *count, size_t size) {
    pthread_mutex_lock(&gpu->room_lock);
    bool fits = gpu->allocated + gpu->promised + gpu->reserved + size + MARGIN <= gpu->room;
    if (fits) *count += size;
    pthread_mutex_unlock(&gpu->room_lock);
    return fits;
}

// CUDA counts as free the room of managed pages that are elsewhere, and does not say how many those are. So a
// measurement gives only two bounds, which meet when there is no managed memory.
static cl_int measure(struct gpu *gpu) {
    size_t free, total, allocated_before = read_count(gpu, &gpu->allocated);
    TRY(gpu_enter(gpu));
    cl_int status = CUDA(cuMemGetInfo, &free, &total);
    gpu_leave();
    TRY(status);
    pthread_mutex_lock(&gpu->room_lock);
    size_t least = free + min_size(allocated_before, gpu->allocated);
    size_t most = free + max_size(allocated_before, gpu->allocated) + gpu->promised + gpu->reserved;
    gpu->room = min_size(max_size(gpu->room, least), most);
    pthread_mutex_unlock(&gpu->room_lock);
    return CL_SUCCESS;
}

static cl_int measure_and_add(struct gpu *gpu, size_t *count, size_t size) {
    TRY(measure(gpu));
    REQUIRE(add_if_fits(gpu, count, size), CL_OUT_OF_RESOURCES,
            "%s has no room for %zu more bytes beside its buffers and shared virtual memory", gpu->device->info.name,
            size);
    return CL_SUCCESS;
}

// ---- Device memory ----

// Without managed memory, CUDA's own refusal is enough.
cl_int room_promise(struct gpu *gpu, size_t size) {
    pthread_mutex_lock(&gpu->room_lock);
    bool has_managed = gpu->reserved;
    if (!has_managed) gpu->promised += size;
    pthread_mutex_unlock(&gpu->room_lock);
    return has_managed ? measure_and_add(gpu, &gpu->promised, size) : CL_SUCCESS;
}

void room_settle(struct gpu *gpu, size_t size, bool is_allocated) {
    pthread_mutex_lock(&gpu->room_lock);
    gpu->promised -= size;
    if (is_allocated) gpu->allocated += size;
    pthread_mutex_unlock(&gpu->room_lock);
}

void room_give(struct gpu *gpu, size_t size) { subtract(gpu, &gpu->allocated, size); }

// ---- Managed memory ----

// What an allocation takes once the pool and CUDA have rounded it up.
static size_t footprint(size_t size) { return size > MIB ? round_up(size, 2 * MIB) : round_up(size + size / 8, 512); }

// Other processes take memory too, so the card is asked again whenever the reserved bytes enter another MiB.
cl_int gpu_reserve(cl_device_id device, size_t size) {
    struct gpu *gpu = gpu_of(device);
    size = footprint(size);
    bool is_small_step = read_count(gpu, &gpu->reserved) % MIB + size < MIB;
    if (is_small_step && add_if_fits(gpu, &gpu->reserved, size)) return CL_SUCCESS;
    if (measure_and_add(gpu, &gpu->reserved, size) == CL_SUCCESS) return CL_SUCCESS;
    clear_reason();
    gpu_trim(device);
    return measure_and_add(gpu, &gpu->reserved, size);
}

void gpu_unreserve(cl_device_id device, size_t size) {
    subtract(gpu_of(device), &gpu_of(device)->reserved, footprint(size));
}
