// Numbers of about twice T's precision, after Dekker, "A floating-point technique for extending the available
// precision" (1971), and their logarithm and exponential.
#pragma once

#include "exp.h"

// The value is the sum, and `low` is no more than a few ulp of `high`.
struct pair {
    T high, low;
};

static struct pair pair_of(T x) { return (struct pair){x, 0}; }

// Exact if `large` is zero or has the greater magnitude.
static struct pair ordered_sum(T large, T small) {
    T sum = large + small;
    return (struct pair){sum, (large - sum) + small};
}

static struct pair exact_product(T x, T y) {
    T product = x * y;
    return (struct pair){product, fma(x, y, -product)};
}

static struct pair pair_scale(struct pair x, T y) {
    struct pair product = exact_product(x.high, y);
    return (struct pair){product.high, mad(x.low, y, product.low)};
}

static struct pair pair_multiply(struct pair x, struct pair y) {
    struct pair product = pair_scale(x, y.high);
    return (struct pair){product.high, mad(x.high, y.low, product.low)};
}

// (2 atanh(u / 2) - u - u^3 / 12) / u^5, in u^2.
static constant T PAIR_LOG_TAIL[] = {
#ifdef T_IS_float
    0x1.999ap-7,
    0x1.24528p-9,
    0x1.dfa11ep-12,
#else
    0x1.9999999999b3p-7,   0x1.2492492457d62p-9,  0x1.c71c722d673p-12,   0x1.745ce9e27fce5p-14,
    0x1.3b1eec5023503p-16, 0x1.0f7fe089117f1p-18, 0x1.0e431a3cd36bcp-20,
#endif
};

#define TWELFTH_HIGH ((T)(1.0 / 12))
#define TWELFTH_LOW BY_TYPE(-0x1.555556p-29f, 0x1.5555555555555p-58)

// ln(1 + f) = u + u^3 / 12 + ..., with u = 2 f / (2 + f). Only the first two terms need more than T's precision.
static struct pair pair_log_near_one(T f) {
    T inverse = reciprocal(2 + f);
    T u = 2 * f * inverse;
    T u_low = fma(-u, f, 2 * (f - u)) * inverse;

    struct pair square = exact_product(u, u);
    struct pair cube = pair_scale(square, u);
    T high = fma(cube.high, TWELFTH_HIGH, u);
    T low = fma(cube.high, TWELFTH_HIGH, u - high);
    low = mad(cube.low, TWELFTH_HIGH, low);
    low = mad(u_low, mad(square.high, (T)0.25, (T)1), low);
    low = mad(cube.high, mad(square.high, POLYNOMIAL(square.high, PAIR_LOG_TAIL), TWELFTH_LOW), low);
    return (struct pair){high, low};
}

// For a positive, finite x.
static struct pair pair_log(T x) {
    int exponent;
    struct pair small = pair_log_near_one(split_exponent(x, M_SQRT1_2, &exponent) - 1);
    struct pair sum = ordered_sum(exponent * LN2_HIGH, small.high);
    return ordered_sum(sum.high, mad((T)exponent, LN2_LOW, sum.low + small.low));
}

// Where the high part alone makes the result zero or infinite, the low part may be anything.
static T pair_exp(struct pair x) {
    T high = confine(x.high, EXP_LIMIT);
    T low = high == x.high ? x.low : 0;
    T shifted = mad(high, (T)M_LOG2E, SHIFTER);
    T n = shifted - SHIFTER;
    return exp_from_parts(shifted, mad(n, -LN2_HIGH, high) + mad(n, -LN2_LOW, low));
}
