// Device, pinned and managed memory. All are pooled: CUDA allocates slowly, and frees only once the card is idle.
#include "device/cuda/gpu.h"

static cl_int allocate_device(void *gpu, size_t size, char **address) {
    TRY(gpu_enter(gpu));
    cl_int status = room_promise(gpu, size);
    if (status == CL_SUCCESS) {
        status = CUDA(cuMemAlloc, address, size);
        room_settle(gpu, size, status == CL_SUCCESS);
    }
    gpu_leave();
    return status;
}

static cl_int allocate_managed(void *gpu, size_t size, char **address) {
    TRY(gpu_enter(gpu));
    cl_int status = CUDA(cuMemAllocManaged, address, size, CU_MEM_ATTACH_GLOBAL);
    gpu_leave();
    return status;
}

static cl_int allocate_pinned(void *gpu, size_t size, char **address) {
    TRY(gpu_enter(gpu));
    cl_int status = CUDA(cuMemHostAlloc, (void **)address, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    gpu_leave();
    return status;
}

static void free_managed(void *gpu, char *address, size_t size) {
    (void)size;
    if (!gpu_reenter(gpu)) return;
    cuda.cuMemFree(address);
    gpu_leave();
}

static void free_device(void *gpu, char *address, size_t size) {
    room_give(gpu, size);
    free_managed(gpu, address, size);
}

static void free_pinned(void *gpu, char *address, size_t size) {
    (void)size;
    if (!gpu_reenter(gpu)) return;
    cuda.cuMemFreeHost(address);
    gpu_leave();
}

void gpu_init_memory(struct gpu *gpu) {
    size_t device_limit = gpu->device->info.global_memory / 16;
    gpu->device_pool = (struct pool){allocate_device, free_device, gpu, device_limit, PTHREAD_MUTEX_INITIALIZER};
    gpu->pinned_pool = (struct pool){allocate_pinned, free_pinned, gpu, 256 * MIB, PTHREAD_MUTEX_INITIALIZER};
    gpu->managed_pool = (struct pool){allocate_managed, free_managed, gpu, MANAGED_POOL, PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_init(&gpu->room_lock, NULL);
}

static struct pool *pool_for(cl_device_id device, enum memory_kind kind) {
    if (kind == MEMORY_MANAGED) return &gpu_of(device)->managed_pool;
    return kind == MEMORY_PINNED ? &gpu_of(device)->pinned_pool : &gpu_of(device)->device_pool;
}

cl_int gpu_allocate(cl_device_id device, enum memory_kind kind, size_t size, char **address) {
    if (device->has_left) return driver_status(); // what the pools keep is the parent's
    TRY(gpu_check(gpu_of(device)));
    return pool_take(pool_for(device, kind), size, address);
}

void gpu_free(cl_device_id device, enum memory_kind kind, char *address, size_t size) {
    pool_give(pool_for(device, kind), address, size);
}

void gpu_trim(cl_device_id device) {
    pool_empty(pool_for(device, MEMORY_DEVICE));
    pool_empty(pool_for(device, MEMORY_PINNED));
    pool_empty(pool_for(device, MEMORY_MANAGED));
}

bool is_in_reach(char *address) {
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, is_managed = false;
    cuda.cuPointerGetAttributes(COUNT_OF(attributes), attributes, (void *[]){&type, &is_managed}, address);
    return type == CU_MEMORYTYPE_HOST || is_managed;
}

cl_int issue_prefetch(const struct gpu *gpu, const struct copy *copy, CUstream stream) {
    CUdevice to = copy->to.place == HOST_PLACE ? CU_DEVICE_CPU : card_of(gpu->device)->handle;
    size_t size = region_extent(copy->region, copy->to.row_pitch, copy->to.slice_pitch);
    return CUDA(cuMemPrefetchAsync, copy->to.address, size, to, stream);
}
