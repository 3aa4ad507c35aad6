// log, log2, log10 and log1p.
#include "log.h"

BUILTIN T log(T x) { return with_special_cases(x, natural_log(split_positive(x))); }
BUILTIN T log2(T x) { return with_special_cases(x, binary_log(split_positive(x))); }

BUILTIN T log10(T x) {
    struct split parts = split_positive(x);
    T small = mad(parts.f, (T)M_LOG10E, mad(log_tail(parts.f), (T)M_LOG10E, parts.exponent * LOG10_2_LOW));
    return with_special_cases(x, mad(parts.exponent, LOG10_2_HIGH, small));
}

BUILTIN T log1p(T x) {
    T result = with_special_cases(1 + x, log_of_sum(x, false));
    return x == 0 ? x : result;
}
