// The long tail, which libclc computes, and the repairs to it. The build defines libclc_NAME as libclc's NAME.
#include "../real.h"

#define UNARY(name)                                                                                                    \
    BUILTIN T libclc_##name(T x);                                                                                      \
    BUILTIN T name(T x) { return libclc_##name(x); }

#define BINARY(name)                                                                                                   \
    BUILTIN T libclc_##name(T x, T y);                                                                                 \
    BUILTIN T name(T x, T y) { return libclc_##name(x, y); }

UNARY(acos)
UNARY(acosh)
UNARY(acospi)
UNARY(asin)
UNARY(asinh)
UNARY(asinpi)
UNARY(atanh)
UNARY(atanpi)
UNARY(cbrt)
UNARY(cospi)
UNARY(erf)
UNARY(expm1)
UNARY(lgamma)
UNARY(log1p)
UNARY(sinpi)
UNARY(tanh)
UNARY(tanpi)
BINARY(atan2pi)
BINARY(hypot)
BINARY(nextafter)
BINARY(remainder)

BUILTIN T libclc_cosh(T x);
BUILTIN T libclc_sinh(T x);
BUILTIN float libclc_erfc(float x);
BUILTIN double libclc_erfc(double x);
BUILTIN double libclc_fmod(double x, double y);
BUILTIN T libclc_lgamma_r(T x, int *sign);
BUILTIN T libclc_remquo(T x, T y, int *quotient);

BUILTIN T lgamma_r(T x, int *sign) { return libclc_lgamma_r(x, sign); }
BUILTIN T remquo(T x, T y, int *quotient) { return libclc_remquo(x, y, quotient); }

// For larger arguments, which overflow anyway, libclc indexes its tables with an undefined conversion.
#define HYPERBOLIC_LIMIT 1000

BUILTIN T cosh(T x) { return fabs(x) < HYPERBOLIC_LIMIT ? libclc_cosh(x) : fabs(x) * INFINITY; }
BUILTIN T sinh(T x) { return fabs(x) < HYPERBOLIC_LIMIT ? libclc_sinh(x) : x * INFINITY; }

// libclc's float form flushes the subnormal results.
BUILTIN T erfc(T x) {
#ifdef T_IS_float
    if (RARELY(x > 9)) return libclc_erfc((double)x);
#endif
    return libclc_erfc(x);
}

// A moderate quotient is off by one at most, even from an approximate division. libclc loops over the rest, in double
// since its float form flushes subnormal results.
BUILTIN T fmod(T x, T y) {
    T dividend = fabs(x);
    T divisor = fabs(y);
    if (RARELY(!(dividend < divisor * power_of_two(FRACTION_BITS - 3) && divisor < INFINITY))) return libclc_fmod(x, y);
    T quotient = trunc(dividend / divisor);
    T rest = fma(-quotient, divisor, dividend);
    quotient += rest < 0 ? -1 : rest >= divisor ? 1 : 0;
    return copysign(fma(-quotient, divisor, dividend), x);
}
