// Host memory for buffers. Large blocks are pooled, since a fresh mapping costs a fault for every page.
#include "device/cpu/cpu.h"

#include "base/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SMALLEST_POOLED (64 * KIB)
#define PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

static cl_int map_block(void *owner, size_t size, char **address) {
    (void)owner;
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return OUT_OF_MEMORY();
    *address = mapped;
    if (!slack) return CL_SUCCESS;

    size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    *address = mapped + before;
    if (before) munmap(mapped, before);
    munmap(*address + size, slack - before);
    madvise(*address, size, MADV_HUGEPAGE);
    return CL_SUCCESS;
}

static void unmap_block(void *owner, char *address, size_t size) {
    (void)owner;
    munmap(address, size);
}

static struct pool pool = {map_block, unmap_block, .limit = GIB, .lock = PTHREAD_MUTEX_INITIALIZER};

// Linux grants more than it has, and kills the process that then touches it, so the device keeps count itself.
static atomic_size_t device_bytes;

// Buffers start at different places in a page. Otherwise a kernel's loads would wait for its stores to the same index
// of another buffer, since the processor compares only the low 12 bits of addresses at first.
static cl_int take_pooled(size_t size, char **address) {
    enum { STEP = 9 * BUFFER_ALIGNMENT };
    static atomic_size_t count;
    TRY(pool_take(&pool, size + PAGE, address));
    *address += count++ * STEP % PAGE;
    return CL_SUCCESS;
}

static cl_int take_block(size_t size, char **address) {
    if (size >= SMALLEST_POOLED) return take_pooled(size, address);
    *address = aligned_alloc(BUFFER_ALIGNMENT, round_up(size, BUFFER_ALIGNMENT));
    if (!*address) return OUT_OF_MEMORY();
    // Some applications read a small buffer before writing it, and would index with whatever the heap last held.
    memset(*address, 0, size);
    return CL_SUCCESS;
}

// A request that is refused is never counted, or it could make another thread's fail.
static cl_int count_bytes(cl_device_id device, size_t size) {
    size_t counted = device_bytes;
    do {
        REQUIRE(counted + size <= device->info.global_memory, CL_OUT_OF_RESOURCES, "buffers would exceed its %lu bytes",
                device->info.global_memory);
    } while (!atomic_compare_exchange_weak(&device_bytes, &counted, counted + size));
    return CL_SUCCESS;
}

cl_int cpu_allocate(cl_device_id device, enum memory_kind kind, size_t size, char **address) {
    if (kind != MEMORY_DEVICE) return take_block(size, address);
    TRY(count_bytes(device, size));
    cl_int status = take_block(size, address);
    if (status != CL_SUCCESS) device_bytes -= size;
    return status;
}

void cpu_free(cl_device_id device, enum memory_kind kind, char *address, size_t size) {
    (void)device;
    if (kind == MEMORY_DEVICE) device_bytes -= size;
    if (size >= SMALLEST_POOLED)
        pool_give(&pool, address - (uintptr_t)address % PAGE, size + PAGE);
    else
        free(address);
}

void cpu_trim(cl_device_id device) {
    (void)device;
    pool_empty(&pool);
}
