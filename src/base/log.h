// Messages for the user who asked for them with WEFT_LOG. They go to standard error.
#pragma once

#include "base/common.h"

enum log_level { LOG_ERROR = 1, LOG_INFO };

bool log_is_wanted(enum log_level level);

// Writes one line. Control characters in it, which may come from a user's text, are written as escapes.
void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2);
