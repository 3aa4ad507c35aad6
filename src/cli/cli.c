#include "cli/cli.h"

#include <stdlib.h>

void stop(int status, const char *format, ...) {
    fflush(stdout);
    fputs("weft: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(status);
}

char *format_string(const char *format, ...) {
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    if (length < 0) stop(STATUS_FAILED, "out of memory");
    return string;
}

char *format_size(size_t bytes) {
    static const char *const UNITS[] = {"KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    double size = (double)bytes / KIB;
    for (; size >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++) size /= KIB;
    return format_string("%.3g %s", size, UNITS[unit]);
}
