// Fills and compares memory by its type, which leaves out the padding.
#pragma once

#include "base/text.h"
#include "fuzz/reference/reference.h"

void fill_randomly(char *data, size_t count, const struct data_type *type, uint64_t seed);

// All NaNs are equal. Returns the index of the first element that differs and describes it, or else returns `count`.
size_t find_difference(const char *got, const char *expected, size_t count, const struct data_type *type,
                       struct text *description);
