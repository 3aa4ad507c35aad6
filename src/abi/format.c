// Parses conversions: %[flags][width][.precision][vN][length]specifier.
#include "abi/printf.h"

#include <string.h>

enum { MAX_WIDTH = 65535 }; // and precision: it bounds the text that a record can expand to

// Longer modifiers come before their prefixes.
static const struct {
    const char *text;
    unsigned bits;
} LENGTHS[] = {{"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}, {"t", 64}, {"j", 64}};

static int read_number(const char **at) {
    size_t number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) number = min_size(10 * number + (**at - '0'), MAX_WIDTH);
    return (int)number;
}

static unsigned read_length(const char **at) {
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
        size_t length = strlen(LENGTHS[i].text);
        if (strncmp(*at, LENGTHS[i].text, length) != 0) continue;
        *at += length;
        return LENGTHS[i].bits;
    }
    return 0;
}

bool find_conversion(const char *format, struct conversion *conversion) {
    const char *at = strchr(format, '%');
    if (!at) return false;
    *conversion = (struct conversion){.start = at++, .precision = -1};
    for (; *at && strchr("-+ #0", *at); at++)
        if (!strchr(conversion->flags, *at)) conversion->flags[strlen(conversion->flags)] = *at;
    conversion->width = read_number(&at);
    if (*at == '.') {
        at++;
        conversion->precision = read_number(&at);
    }
    if (*at == 'v') { // the argument itself says how many elements it has
        at++;
        read_number(&at);
    }
    conversion->bits = read_length(&at);
    if (*at && strchr("diouxXfFeEgGaAcsp%", *at)) conversion->specifier = *at++;
    conversion->end = at;
    return true;
}
