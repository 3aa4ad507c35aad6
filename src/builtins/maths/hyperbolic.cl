// The hyperbolic functions and their inverses.
#include "log.h"

// (sinh r - r) / r^3 for |r| <= ln 2 / 2, in r^2.
static constant T SINH_TAIL[] = {
#ifdef T_IS_float
    0x1.5554bp-3,
    0x1.1227ap-7,
#else
    0x1.5555555555559p-3, 0x1.111111110f652p-7, 0x1.a01a01b0053f2p-13, 0x1.71ddf80a06edcp-19, 0x1.af5f36d451074p-26,
#endif
};

// (cosh r - 1) / r^2, likewise.
static constant T COSH_TAIL[] = {
#ifdef T_IS_float
    0x1p-1,
    0x1.5554e4p-5,
    0x1.6d5152p-10,
#else
    0x1.000000000000bp-1, 0x1.5555555550259p-5, 0x1.6c16c18542318p-10, 0x1.a0199781434abp-16, 0x1.28af86d32405fp-22,
#endif
};

// With |x| = n ln 2 + r, the addition theorems need no division. The functions of n ln 2 are halved, since they can
// overflow when the result does not.
struct addends {
    T half_sinh_n, half_cosh_n;
    T sinh_r, coshm1_r;
};

static struct addends addends_of(T x) {
    struct reduced parts = reduce_by_ln2(at_most(fabs(x), (T)((BIAS + 2.25) * M_LN2)));
    T rising = scale_normal(0.25f, parts.shifted);
    T falling = from_bits(max((bits)(2 * to_bits(0.25f) - to_bits(rising)), (bits)0));
    T square = parts.r * parts.r;
    T sinh_r = mad(parts.r * square, POLYNOMIAL(square, SINH_TAIL), parts.r);
    return (struct addends){rising - falling, rising + falling, sinh_r, square * POLYNOMIAL(square, COSH_TAIL)};
}

// 2 (a cosh r + b sinh r)
static T combine(T a, T b, struct addends parts) { return 2 * (a + mad(b, parts.sinh_r, a * parts.coshm1_r)); }

BUILTIN T cosh(T x) {
    struct addends parts = addends_of(x);
    return combine(parts.half_cosh_n, parts.half_sinh_n, parts);
}

BUILTIN T sinh(T x) {
    struct addends parts = addends_of(x);
    T result = copysign(combine(parts.half_sinh_n, parts.half_cosh_n, parts), x);
    return fabs(x) < NEGLIGIBLE ? x : result;
}

BUILTIN T tanh(T x) {
    T growth = expm1_of_moderate(at_most(2 * fabs(x), 40));
    return copysign(divide(growth, growth + 2), x);
}

// Beyond this, both asinh x and acosh x are ln 2x.
#define FAR (1 / NEGLIGIBLE)

// `excess` is e^result - 1, unless the magnitude is far.
static T area(T magnitude, T excess) {
    bool is_far = magnitude > FAR;
    T result = log_of_sum(is_far ? magnitude : excess, is_far);
    return magnitude < INFINITY ? result : magnitude;
}

BUILTIN T asinh(T x) {
    T excess = fabs(x) + divide(x * x, 1 + root(mad(x, x, (T)1)));
    return copysign(area(fabs(x), excess), x);
}

BUILTIN T acosh(T x) {
    T above = x - 1;
    T result = area(x, above + root(mad(above, above, 2 * above)));
    return x < 1 ? NAN : result;
}

BUILTIN T atanh(T x) {
    T gap = 1 - fabs(x);
    T result = (T)0.5 * log_of_sum(divide(2 * fabs(x), gap), false);
    return copysign(gap > 0 ? result : gap == 0 ? INFINITY : NAN, x);
}
