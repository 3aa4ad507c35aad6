// The ranges of a buffer that the application has mapped. A mapping is the buffer's own storage, on the host or on a
// device, brought up to date; enqueue.h declares the two commands.
#pragma once

#include "memory/buffer.h"

// For a buffer that is destroyed while still mapped.
void mappings_discard(cl_mem buffer);
