// Makes, finds and frees the allocations of shared virtual memory.
#include "core/svm.h"

#include "core/monitor.h"
#include "core/platform.h"

#include <search.h>

// ---- The context's tree ----

// Allocations never overlap, so a probe of one byte is equal to the one that holds it.
static int compare(const void *first, const void *second) {
    const struct _cl_mem *a = first, *b = second;
    uintptr_t a_start = (uintptr_t)a->host_pointer, b_start = (uintptr_t)b->host_pointer;
    if (a_start < b_start) return b_start - a_start < a->size ? 0 : -1;
    return a_start - b_start < b->size ? 0 : 1;
}

// The context's lock is held.
static cl_mem look_up(cl_context context, const void *address) {
    cl_mem *node = tfind(&(struct _cl_mem){.host_pointer = (void *)address, .size = 1}, &context->allocations, compare);
    return node ? *node : NULL;
}

static cl_int add(cl_mem allocation) {
    cl_context context = allocation->context;
    pthread_mutex_lock(&context->lock);
    bool is_added = tsearch(allocation, &context->allocations, compare);
    pthread_mutex_unlock(&context->lock);
    return is_added ? CL_SUCCESS : OUT_OF_MEMORY();
}

cl_mem svm_find(cl_context context, const void *address) {
    pthread_mutex_lock(&context->lock);
    cl_mem allocation = look_up(context, address);
    if (allocation) retain(allocation);
    pthread_mutex_unlock(&context->lock);
    return allocation;
}

bool svm_free(cl_context context, const void *address) {
    pthread_mutex_lock(&context->lock);
    cl_mem allocation = look_up(context, address);
    bool is_start = allocation && allocation->host_pointer == address;
    if (is_start) tdelete(allocation, &context->allocations, compare);
    pthread_mutex_unlock(&context->lock);
    if (is_start) release(allocation);
    return is_start;
}

// ---- Allocating ----

// The kind of memory that every device of the context reaches, and a device that provides it.
static enum memory_kind choose_memory(cl_context context, cl_svm_mem_flags flags, cl_device_id *provider) {
    bool may_migrate = !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
    *provider = host_device();
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_id device = context->devices[i];
        if (device->place == HOST_PLACE) continue;
        if ((*provider)->place == HOST_PLACE) *provider = device;
        may_migrate &= device->info.migrates_pages;
    }
    if ((*provider)->place == HOST_PLACE) return MEMORY_DEVICE;
    return may_migrate ? MEMORY_MANAGED : MEMORY_PINNED;
}

static void give_room_back(void *allocation, void *data) {
    cl_device_id device = data;
    device->ops->unreserve(device, ((cl_mem)allocation)->size);
}

static cl_int reserve_room(cl_mem allocation, cl_device_id device) {
    cl_int status = device->ops->reserve(device, allocation->size);
    // Memory that the application has released is freed only when its commands are seen to be over.
    if (status != CL_SUCCESS && monitor_drain(device)) {
        clear_reason();
        status = device->ops->reserve(device, allocation->size);
    }
    TRY(status);
    status = destructors_add(&allocation->destructors, give_room_back, device);
    if (status != CL_SUCCESS) give_room_back(allocation, device);
    return status;
}

static cl_int set_up(cl_mem allocation, cl_svm_mem_flags flags, size_t alignment) {
    cl_context context = allocation->context;
    cl_device_id provider;
    enum memory_kind kind = choose_memory(context, flags, &provider);
    for (cl_uint i = 0; i < context->device_count && kind == MEMORY_MANAGED; i++)
        if (context->devices[i]->ops->reserve) TRY(reserve_room(allocation, context->devices[i]));
    TRY(buffer_give_shared_storage(allocation, provider, kind, alignment));
    return add(allocation);
}

cl_int svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, size_t alignment, void **address) {
    cl_mem allocation = buffer_without_storage(context, CL_MEM_READ_WRITE, size);
    if (!allocation) return OUT_OF_MEMORY();
    cl_int status = set_up(allocation, flags, alignment);
    if (status == CL_SUCCESS)
        *address = allocation->host_pointer;
    else
        release(allocation);
    return status;
}
