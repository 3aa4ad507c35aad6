#include "fuzz/reference/syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(16) char arena[256 * MIB];
static size_t used;

void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("the reference gives up: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *allocate(size_t size) {
    if (size > sizeof arena - used) give_up("no more memory");
    void *allocation = arena + used;
    used += round_up(size, 16);
    return allocation;
}

void release(void *allocation) { used = allocation ? (size_t)((char *)allocation - arena) : 0; }
