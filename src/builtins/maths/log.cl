// log, log2 and log10: x = 2^exponent (1 + f), with 1 + f between the square roots of 1/2 and 2.
#include "exp.h"

// ln x = exponent ln 2 + f + tail
struct logarithm {
    T exponent, f, tail;
};

#ifdef T_IS_float

static constant T LOG_TAIL[] = {-0x1.fffffap-2, 0x1.5556f4p-2, -0x1.0004bp-2,  0x1.98d2aap-3,
                                -0x1.535a14p-3, 0x1.31837ep-3, -0x1.251642p-3, 0x1.65f522p-4};

static T log_tail(T f) { return f * f * POLYNOMIAL(f, LOG_TAIL); }

#else

// (2 atanh s - 2 s) / s^3, in s^2.
static constant T ATANH_TAIL[] = {0x1.5555555555592p-1, 0x1.999999997ff2bp-2, 0x1.24924941e082ap-2,
                                  0x1.c71c52148103dp-3, 0x1.74663d045e55p-3,  0x1.39a1e2da1a237p-3,
                                  0x1.2f041b9804a66p-3};

// With s = f / (2 + f), ln(1 + f) is 2 atanh s, and 2 s is f - s f.
static T log_tail(T f) {
    T s = f * reciprocal(2 + f);
    T square = s * s;
    return s * mad(square, POLYNOMIAL(square, ATANH_TAIL), -f);
}

#endif

static struct logarithm take_apart(T x) {
    int exponent;
    T f = split_exponent(x, M_SQRT1_2, &exponent) - 1;
    return (struct logarithm){exponent, f, log_tail(f)};
}

// `result` is right if x is positive and finite.
static T with_special_cases(T x, T result) {
    result = x < INFINITY ? result : x;
    result = x < 0 ? NAN : result;
    return x == 0 ? -INFINITY : result;
}

BUILTIN T log(T x) {
    struct logarithm parts = take_apart(x);
    return with_special_cases(x, mad(parts.exponent, (T)M_LN2, parts.f + parts.tail));
}

BUILTIN T log2(T x) {
    struct logarithm parts = take_apart(x);
    return with_special_cases(x, parts.exponent + mad(parts.f, (T)M_LOG2E, parts.tail * (T)M_LOG2E));
}

BUILTIN T log10(T x) {
    struct logarithm parts = take_apart(x);
    T small = mad(parts.f, (T)M_LOG10E, mad(parts.tail, (T)M_LOG10E, parts.exponent * LOG10_2_LOW));
    return with_special_cases(x, mad(parts.exponent, LOG10_2_HIGH, small));
}
