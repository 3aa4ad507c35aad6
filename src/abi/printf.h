// The syntax of an OpenCL C format string.
#pragma once

#include "base/common.h"

struct conversion {
    const char *start, *end; // in the format
    char flags[6];           // terminated; each at most once
    int width, precision;    // 0 and -1 where they are not given
    unsigned bits;           // that the length modifier asks for, or 0
    char specifier;          // '%' for "%%", and 0 if the text is no conversion
};

// Finds the first conversion in `format`. Returns false if there is none.
bool find_conversion(const char *format, struct conversion *conversion);

static inline bool takes_argument(const struct conversion *conversion) {
    return conversion->specifier && conversion->specifier != '%';
}
