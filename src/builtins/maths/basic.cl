// The functions that are a few exact operations, and the roots.
#include "../real.h"

BUILTIN T fabs(T x) { return __builtin_elementwise_abs(x); }
BUILTIN T copysign(T x, T y) { return __builtin_elementwise_copysign(x, y); }
BUILTIN T fmin(T x, T y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN T fmax(T x, T y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN T fdim(T x, T y) { return x <= y ? 0 : x - y; }
BUILTIN T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
BUILTIN T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
BUILTIN T nan(ubits code) { return from_bits(code | to_bits(__builtin_nan(""))); }

BUILTIN T fma(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }

BUILTIN T mad(T x, T y, T z) {
#pragma OPENCL FP_CONTRACT ON
    return x * y + z;
}

BUILTIN T sqrt(T x) { return __builtin_elementwise_sqrt(x); }

BUILTIN T rsqrt(T x) {
#if ON_GPU
    return BY_TYPE(__nvvm_rsqrt_approx_f, __nvvm_rsqrt_approx_d)(x);
#else
    return 1 / sqrt(x);
#endif
}

BUILTIN T ceil(T x) { return __builtin_elementwise_ceil(x); }
BUILTIN T floor(T x) { return __builtin_elementwise_floor(x); }
BUILTIN T rint(T x) { return __builtin_elementwise_rint(x); }
BUILTIN T trunc(T x) { return __builtin_elementwise_trunc(x); }

static T just_below(T x) { return from_bits(to_bits(x) - 1); }

// Adding a whole half would round the number before 0.5 up.
BUILTIN T round(T x) { return trunc(x + copysign(just_below(0.5f), x)); }

BUILTIN T modf(T x, T *whole) {
    *whole = trunc(x);
    return copysign(x == *whole ? 0 : x - *whole, x);
}

BUILTIN T fract(T x, T *whole) {
    *whole = floor(x);
    T fraction = x - *whole;
    fraction = fraction == 1 ? just_below(1) : fraction;
    return x == 0 || fabs(x) == INFINITY ? copysign(0, x) : fraction;
}

static bool has_exponent(T x) { return x != 0 && fabs(x) < INFINITY; }

static int exponent_of(T x) {
    int exponent;
    split_exponent(fabs(x), 1, &exponent);
    return exponent;
}

BUILTIN int ilogb(T x) { return has_exponent(x) ? exponent_of(x) : x == 0 ? FP_ILOGB0 : FP_ILOGBNAN; }
BUILTIN T logb(T x) { return has_exponent(x) ? exponent_of(x) : x == 0 ? -INFINITY : fabs(x); }

BUILTIN T frexp(T x, int *exponent) {
    T fraction = copysign(split_exponent(fabs(x), 0.5f, exponent), x);
    *exponent = has_exponent(x) ? *exponent : 0;
    return has_exponent(x) ? fraction : x;
}

BUILTIN T ldexp(T x, int n) {
    int exponent;
    T fraction = frexp(x, &exponent);
    int limit = BIAS + 2 * FRACTION_BITS;
    return scale(fraction, clamp(exponent + clamp(n, -2 * limit, 2 * limit), -limit, limit));
}
