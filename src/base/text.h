// A string that grows. Zero-initialise it. When memory runs out it keeps what it has and sets `truncated`.
#pragma once

#include "base/common.h"

#include <stdarg.h>

struct text {
    char *data; // terminated, or null while nothing has been added
    size_t length, capacity;
    bool truncated;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(struct text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
void text_free(struct text *text);

static inline const char *text_string(const struct text *text) { return text->data ? text->data : ""; }
