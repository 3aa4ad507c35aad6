// Shared virtual memory and unified shared memory. Each allocation is a buffer that the application never sees, whose
// one storage has the same address wherever it can be reached. The context finds it by any address within it.
#pragma once

#include "schedule/command.h"

// ---- Allocations ----

// `alignment` is a power of two.
cl_int svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, size_t alignment, void **address);
cl_int usm_allocate(cl_context context, const struct usm *usm, size_t size, void **address);

// Returns false if no allocation starts at the address. Commands and buffers that use the memory keep it until they
// end.
bool svm_free(cl_context context, const void *address);

// The allocation that holds the address, retained, or null.
cl_mem svm_find(cl_context context, const void *address);

// The same, or else the buffer with device addresses that holds it.
cl_mem find_by_address(cl_context context, const void *address);

static inline size_t svm_offset(cl_mem allocation, const void *address) {
    return (uintptr_t)address - (uintptr_t)allocation->host_pointer;
}

// ---- Launches ----

// The accesses that svm_bind may add to a launch, beyond one for each argument.
static inline size_t svm_access_count(cl_kernel kernel) {
    size_t count = kernel->roams != 0;
    for (int i = 0; i < LIST_KINDS; i++) count += kernel->indirect[i].count;
    return count;
}

// Gives a launch the memory that its kernel may reach by addresses. Fails with CL_INVALID_KERNEL_ARGS if some of that
// has been freed, and with CL_INVALID_OPERATION for an SVM argument that points to memory which the device cannot
// reach.
cl_int svm_bind(struct command *command, cl_kernel kernel);

// ---- Other commands. A range lies within one allocation, or else starts outside all of them. ----

cl_int enqueue_svm_copy(const struct request *request, void *to, const void *from, size_t size);
cl_int enqueue_svm_fill(const struct request *request, void *address, const void *pattern, size_t pattern_size,
                        size_t size);

// Also serves as a map. `sizes` may be null, which like a size of 0 stands for a whole allocation.
cl_int enqueue_svm_migrate(const struct request *request, const void *const *addresses, const size_t *sizes,
                           cl_uint count, bool to_host);

typedef void CL_CALLBACK svm_free_function(cl_command_queue queue, cl_uint count, void *addresses[], void *data);

// Without a function, the command calls svm_free.
cl_int enqueue_svm_free(const struct request *request, void *const *addresses, cl_uint count,
                        svm_free_function *function, void *data);
