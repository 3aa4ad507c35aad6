// Memory and streams that the application got from CUDA.
#pragma once

#include "commands/transfer.h"

// Whether the address is in memory that the host cannot touch. Only a context with a GPU can tell.
bool is_device_memory(cl_context context, const void *address);

// A buffer that is the range, on the context's first device that owns it. Fails with CL_INVALID_OPERATION if no device
// shares memory, and otherwise as `check_memory` does.
cl_int buffer_import(cl_context context, cl_mem_flags flags, char *address, size_t size, cl_mem *buffer);

// A barrier that also waits for the work that the stream has now.
cl_int enqueue_stream_wait(const struct request *request, void *stream);

// A marker that the stream's later work waits for. It blocks until the marker is in a stream of the device or is over.
cl_int enqueue_stream_signal(const struct request *request, void *stream);
