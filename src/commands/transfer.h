// The commands. Their arguments have been validated; they fail only where noted, for lack of resources, or because a
// blocking command's dependency failed. Sizes may be zero.
#pragma once

#include "memory/buffer.h"
#include "program/kernel.h"
#include "schedule/event.h"

// What every clEnqueue call has.
struct request {
    cl_command_queue queue;
    cl_command_type type;
    const cl_event *waits;
    cl_uint wait_count;
    bool blocking;
    cl_event *event; // may be null; set only on success
    // If this is not null, the command is stored there, with its reference, rather than enqueued.
    struct command **built;
};

// One side of a copy: a buffer, or else host memory. The pitches matter only for a region that has more than one row
// or slice. The application's are never zero.
struct copy_side {
    cl_mem buffer;
    void *host;
    size_t offset, row_pitch, slice_pitch;
};

// Reads, writes and copies, plain or rectangular. `region` is bytes, rows and slices.
cl_int enqueue_copy(const struct request *request, const struct copy_side *to, const struct copy_side *from,
                    const size_t region[3]);

cl_int enqueue_fill(const struct request *request, cl_mem buffer, const void *pattern, size_t pattern_size,
                    size_t offset, size_t size);

// Fills a box of a buffer, whose offset and pitches are multiples of the pattern's size.
cl_int enqueue_fill_box(const struct request *request, const struct copy_side *to, const size_t region[3],
                        const void *pattern, size_t pattern_size);

cl_int enqueue_map(const struct request *request, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size,
                   void **pointer);

// Fails with CL_INVALID_VALUE if the pointer is not one of the buffer's mappings.
cl_int enqueue_unmap(const struct request *request, cl_mem buffer, void *pointer);

cl_int enqueue_migrate(const struct request *request, const cl_mem *buffers, cl_uint count,
                       cl_mem_migration_flags flags);

// Unused dimensions have offset 0 and sizes 1. A local size of zeros leaves the choice to the device; the caller has
// already put a kernel's required size there.
struct range {
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
};

cl_int enqueue_kernel(const struct request *request, cl_kernel kernel, const struct range *range);

// `locations` point into `arguments`, as for clEnqueueNativeKernel.
cl_int enqueue_native(const struct request *request, void(CL_CALLBACK *function)(void *), const void *arguments,
                      size_t size, const cl_mem *buffers, const void *const *locations, cl_uint buffer_count);

// A marker or a barrier, as the request's type says.
cl_int enqueue_marker(const struct request *request);
