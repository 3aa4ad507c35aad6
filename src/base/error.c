#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char reason[MAX_REASON];

void set_reason(const char *format, ...) {
    char composed[MAX_REASON];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(composed, sizeof composed, format, arguments);
    va_end(arguments);
    memcpy(reason, composed, strlen(composed) + 1);
}

const char *failure_reason(void) { return reason; }

void clear_reason(void) { reason[0] = '\0'; }
