// cl_intel_unified_shared_memory. Its allocations and commands are those of shared virtual memory, under other rules.
#include "api/extensions.h"
#include "api/kernel.h"
#include "api/memory.h"
#include "api/svm.h"
#include "api/transfer.h"
#include "memory/svm.h"
#include "schedule/wait.h"

// ---- Capabilities ----

static cl_int capability_info(const struct device_info *info, const struct query *query) {
    const cl_ulong alone = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    cl_ulong together = alone | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    if (info->svm & CL_DEVICE_SVM_ATOMICS) together |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    bool is_in_host_memory = info->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    switch (query->name) {
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: return answer_ulong(query, is_in_host_memory ? together : alone);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: return answer_ulong(query, is_in_host_memory ? together : 0);
    default: return answer_ulong(query, together);
    }
}

// ---- Allocating ----

static cl_int read_properties(const cl_mem_properties_intel *properties, struct usm *usm) {
    const cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for (const cl_mem_properties_intel *at = properties; at && *at; at += 2) {
        REQUIRE(*at == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "unsupported allocation property %#lx", *at);
        REQUIRE(at == properties, CL_INVALID_PROPERTY, "CL_MEM_ALLOC_FLAGS_INTEL is given twice");
        usm->flags = at[1];
    }
    REQUIRE(!(usm->flags & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)), CL_INVALID_PROPERTY,
            "unknown allocation flags in %#lx", usm->flags);
    REQUIRE(!(usm->flags & placements) || usm->type == CL_MEM_TYPE_SHARED_INTEL, CL_INVALID_PROPERTY,
            "only a shared allocation has an initial placement");
    REQUIRE((usm->flags & placements) != placements, CL_INVALID_PROPERTY, "the flags give two initial placements");
    return CL_SUCCESS;
}

static cl_int allocate(cl_context context, struct usm usm, const cl_mem_properties_intel *properties, size_t size,
                       cl_uint alignment, void **address) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    if (usm.device || usm.type == CL_MEM_TYPE_DEVICE_INTEL) TRY(check_context_device(context, usm.device));
    REQUIRE(!alignment || (is_power_of_two(alignment) && alignment <= BUFFER_ALIGNMENT), CL_INVALID_VALUE,
            "the alignment %u is not a power of two up to %d", alignment, BUFFER_ALIGNMENT);
    TRY(read_properties(properties, &usm));
    TRY(usm.device ? check_allocation_size(&usm.device, 1, size)
                   : check_allocation_size(context->devices, context->device_count, size));
    cl_int status = usm_allocate(context, &usm, size, address);
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES : status;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *status) {
    void *address = NULL;
    struct usm usm = {CL_MEM_TYPE_HOST_INTEL};
    store_status(status, API_CALL(context, allocate(context, usm, properties, size, alignment, &address)));
    return address;
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
    void *address = NULL;
    struct usm usm = {CL_MEM_TYPE_DEVICE_INTEL, device};
    store_status(status, API_CALL(context, allocate(context, usm, properties, size, alignment, &address)));
    return address;
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
    void *address = NULL;
    struct usm usm = {CL_MEM_TYPE_SHARED_INTEL, device};
    store_status(status, API_CALL(context, allocate(context, usm, properties, size, alignment, &address)));
    return address;
}

// ---- Queries and freeing ----

struct allocation {
    struct usm usm;
    void *start;
    size_t size;
};

// What the extension says of any address.
static struct allocation allocation_at(cl_context context, const void *address) {
    struct allocation described = {{CL_MEM_TYPE_UNKNOWN_INTEL}};
    cl_mem found = svm_find(context, address);
    if (found && found->usm.type) described = (struct allocation){found->usm, found->host_pointer, found->size};
    release(found);
    return described;
}

static cl_int allocation_info(cl_context context, const void *address, const struct query *query) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    struct allocation allocation = allocation_at(context, address);
    switch (query->name) {
    case CL_MEM_ALLOC_TYPE_INTEL: return answer_uint(query, allocation.usm.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return answer_pointer(query, allocation.start);
    case CL_MEM_ALLOC_SIZE_INTEL: return answer_size(query, allocation.size);
    case CL_MEM_ALLOC_DEVICE_INTEL: return answer_pointer(query, allocation.usm.device);
    case CL_MEM_ALLOC_FLAGS_INTEL: return answer_ulong(query, allocation.usm.flags);
    default: return unknown_query(query);
    }
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *address, cl_mem_info_intel name, size_t capacity,
                              void *value, size_t *size) {
    return API_CALL(context, allocation_info(context, address, &(struct query){name, capacity, value, size}));
}

static cl_int free_allocation(cl_context context, void *address, bool blocking) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    if (!address) return CL_SUCCESS;
    struct allocation allocation = allocation_at(context, address);
    bool is_start = allocation.start == address;
    if (is_start && blocking) TRY(wait_for_users(context, address, allocation.size));
    REQUIRE(is_start && svm_free(context, address), CL_INVALID_VALUE,
            "%p is not the start of one of the context's USM allocations", address);
    return CL_SUCCESS;
}

cl_int clMemFreeINTEL(cl_context context, void *address) {
    return API_CALL(context, free_allocation(context, address, false));
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *address) {
    return API_CALL(context, free_allocation(context, address, true));
}

// ---- Kernels and commands ----

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *address) {
    return API_CALL(kernel, set_address_argument(kernel, index, address, false, CL_INVALID_ARG_VALUE));
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *address, const void *pattern, size_t pattern_size,
                             size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_MEMFILL_INTEL, waits, wait_count, false, event};
    return API_CALL(queue, fill_svm(&request, address, pattern, pattern_size, size));
}

// The extension has dropped it, but its headers have not.
cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *address, cl_int value, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_MEMFILL_INTEL, waits, wait_count, false, event};
    return API_CALL(queue, fill_svm(&request, address, &(cl_uchar){(cl_uchar)value}, 1, size));
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                            cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_MEMCPY_INTEL, waits, wait_count, blocking, event};
    return API_CALL(queue, copy_svm(&request, to, from, size));
}

// Only a shared allocation can move.
static cl_int migrate(const struct request *request, const void *address, size_t size, cl_mem_migration_flags flags) {
    TRY(check_request(request));
    TRY(check_migration_flags(flags));
    TRY(check_svm_range(request->queue->context, address, size, CL_INVALID_VALUE));
    if (!size || allocation_at(request->queue->context, address).usm.type != CL_MEM_TYPE_SHARED_INTEL)
        return enqueue_marker(request);
    return enqueue_svm_migrate(request, &address, &size, 1, flags & CL_MIGRATE_MEM_OBJECT_HOST);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *address, size_t size, cl_mem_migration_flags flags,
                                cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_MIGRATEMEM_INTEL, waits, wait_count, false, event};
    return API_CALL(queue, migrate(&request, address, size, flags));
}

static cl_int advise(const struct request *request, const void *address, size_t size, cl_mem_advice_intel advice) {
    TRY(check_request(request));
    REQUIRE(!advice, CL_INVALID_VALUE, "the advice is %#x, and the extension defines none but 0", advice);
    TRY(check_svm_range(request->queue->context, address, size, CL_INVALID_VALUE));
    return enqueue_marker(request);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *address, size_t size, cl_mem_advice_intel advice,
                               cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_MEMADVISE_INTEL, waits, wait_count, false, event};
    return API_CALL(queue, advise(&request, address, size, advice));
}

static const struct extension_function FUNCTIONS[] = {
    {"clHostMemAllocINTEL", clHostMemAllocINTEL},
    {"clDeviceMemAllocINTEL", clDeviceMemAllocINTEL},
    {"clSharedMemAllocINTEL", clSharedMemAllocINTEL},
    {"clMemFreeINTEL", clMemFreeINTEL},
    {"clMemBlockingFreeINTEL", clMemBlockingFreeINTEL},
    {"clGetMemAllocInfoINTEL", clGetMemAllocInfoINTEL},
    {"clSetKernelArgMemPointerINTEL", clSetKernelArgMemPointerINTEL},
    {"clEnqueueMemFillINTEL", clEnqueueMemFillINTEL},
    {"clEnqueueMemsetINTEL", clEnqueueMemsetINTEL},
    {"clEnqueueMemcpyINTEL", clEnqueueMemcpyINTEL},
    {"clEnqueueMigrateMemINTEL", clEnqueueMigrateMemINTEL},
    {"clEnqueueMemAdviseINTEL", clEnqueueMemAdviseINTEL},
    {0},
};

const struct extension USM_EXTENSION = {
    .name = "cl_intel_unified_shared_memory",
    .version = CL_MAKE_VERSION(1, 1, 0),
    .functions = FUNCTIONS,
    .first_query = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
    .last_query = CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL,
    .info = capability_info,
};
