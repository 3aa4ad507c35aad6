// Device memory and pinned host memory. No address is used twice, so any use after free is found.
#include "cuda/double/double.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Device addresses are not canonical on x86-64, so the host faults if it touches one.
static const uintptr_t FIRST_DEVICE_ADDRESS = (uintptr_t)1 << 56;

// New memory holds rubbish, as far as it is cheap to put there.
enum { RUBBISH = 0xcd, MAX_RUBBISH = 16 * MIB };

static struct allocation *allocations;
static bool refuses_device, refuses_pinned;

bool is_device_address(const void *address) { return (uintptr_t)address >= FIRST_DEVICE_ADDRESS; }

const struct allocation *find_allocation(const void *address, size_t size) {
    for (const struct allocation *each = allocations; each; each = each->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)each->address;
        if (offset < each->size && size <= each->size - offset) return each;
    }
    return NULL;
}

void *reach(CUcontext gpu, const void *address, size_t size) {
    const struct allocation *found = find_allocation(address, size);
    if (!found || (found->gpu && found->gpu != gpu && !gpu->reaches[found->gpu->index])) return NULL;
    return found->bytes + ((const char *)address - found->address);
}

// CUDA promises 256 bytes of alignment, so these have no more. Gaps lie between them.
static CUdeviceptr new_device_address(size_t size) {
    static uintptr_t used;
    uintptr_t address = FIRST_DEVICE_ADDRESS + used + 256;
    used += round_up(size, MIB) + MIB;
    return (CUdeviceptr)address;
}

static CUdeviceptr add_allocation(CUcontext gpu, size_t size) {
    expect(size, "an allocation is empty");
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    expect(bytes != MAP_FAILED, "cannot map %zu bytes", size);
    memset(bytes, RUBBISH, min_size(size, MAX_RUBBISH));
    struct allocation *added = allocate_zeroed(sizeof *added);
    *added = (struct allocation){gpu ? new_device_address(size) : bytes, bytes, size, gpu, allocations};
    allocations = added;
    if (gpu) gpu->allocated += size;
    return added->address;
}

// CUDA only says that freeing may wait for pending work, so this does not.
static void remove_allocation(const void *address) {
    struct allocation **link = &allocations;
    while (*link && (*link)->address != address) link = &(*link)->next;
    expect(*link, "%p is freed but not allocated", address);
    struct allocation *removed = *link;
    *link = removed->next;
    if (removed->gpu) removed->gpu->allocated -= removed->size;
    void *barred = mmap(removed->bytes, removed->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    expect(barred != MAP_FAILED, "cannot bar freed memory");
    free(removed);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER();
    CUcontext gpu = current_context();
    if (refuses_device || size > machine.memory - gpu->allocated) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = add_allocation(gpu, size);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER();
    current_context();
    expect(is_device_address(address), "cuMemFree is given host memory");
    remove_allocation(address);
    return CUDA_SUCCESS;
}

// With unified addressing, pinned memory is portable and mapped whatever the flags say.
CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    (void)flags;
    ENTER();
    current_context();
    if (refuses_pinned) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = add_allocation(NULL, size);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
    ENTER();
    current_context();
    expect(!is_device_address(address), "cuMemFreeHost is given device memory");
    remove_allocation(address);
    return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as CUDA declares it
CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address) {
    enum { DEVICE_MEMORY = 2 };
    ENTER();
    expect(count == 1 && *attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE, "only the memory type is modelled");
    const struct allocation *found = find_allocation(address, 1);
    *(unsigned *)*values = !found ? 0 : found->gpu ? DEVICE_MEMORY : CU_MEMORYTYPE_HOST;
    return CUDA_SUCCESS;
}

// ---- Control ----

size_t double_allocated_bytes(int gpu) {
    LOCK();
    return machine.gpus[gpu].allocated;
}

void double_refuse_memory(bool on_device, bool pinned) {
    LOCK();
    refuses_device = on_device;
    refuses_pinned = pinned;
}
