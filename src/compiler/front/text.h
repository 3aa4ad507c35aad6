// A program as the application gave it.
#pragma once

#include <stddef.h>

struct header {
    const char *name, *source;
};

struct source {
    const char *text;
    size_t length;
    const struct header *headers; // found by #include before any file; of two with one name, the first
    size_t header_count;
};
