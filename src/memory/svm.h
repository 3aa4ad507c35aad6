// Shared virtual memory and unified shared memory. Each allocation is a buffer that the application never sees, whose
// one storage has the same address wherever it can be reached. The context finds it by any address within it.
#pragma once

#include "memory/buffer.h"

// `alignment` is a power of two.
cl_int svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, size_t alignment, void **address);
cl_int usm_allocate(cl_context context, const struct usm *usm, size_t size, void **address);

// Returns false if no allocation starts at the address. Commands and buffers that use the memory keep it until they
// end.
bool svm_free(cl_context context, const void *address);
