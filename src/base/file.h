// Whole files.
#pragma once

#include "base/common.h"

// Returns false unless it could read exactly `size` bytes. The caller frees them.
bool file_read(int file, size_t size, struct blob *content);

bool file_write(int file, const void *bytes, size_t size);
