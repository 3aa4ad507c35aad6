// The rule of shared virtual memory that buffers have too.
#pragma once

#include "core/context.h"

// Fails with `code` if the range starts in an allocation and runs past its end.
cl_int check_svm_range(cl_context context, const void *address, size_t size, cl_int code);
