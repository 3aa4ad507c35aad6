// exp, exp2 and exp10.
#include "exp.h"

#if ON_GPU && defined(T_IS_float)

// 2^(x (high + low)). The special-function unit is within 2.5 ulp, which leaves half an ulp for the fraction that it
// is given. Its result is scaled by a normal number, so at the ends of the range the fraction takes up the rest.
static float exp2_of_product(float x, float high, float low) {
    float shifted = clamp(fma(x, high, SHIFTER), SHIFTER + (1 - BIAS), SHIFTER + BIAS);
    float fraction = fma(x, low, fma(x, high, SHIFTER - shifted));
    return __nvvm_ex2_approx_ftz_f(fraction) * power_of_two(shifted_integer(shifted));
}

// Both low parts are positive, as an infinite x needs.
BUILTIN float exp(float x) { return exp2_of_product(x, 0x1.715476p0f, 0x1.4ae0cp-26f); }
BUILTIN float exp10(float x) { return exp2_of_product(x, 0x1.a934fp1f, 0x1.2f346ep-24f); }
BUILTIN float exp2(float x) { return __nvvm_ex2_approx_f(x); }

#else

BUILTIN T exp(T x) {
    x = confine(x, EXP_LIMIT);
    T shifted = mad(x, (T)M_LOG2E, SHIFTER);
    T n = shifted - SHIFTER;
    return exp_from_parts(shifted, mad(n, -LN2_LOW, mad(n, -LN2_HIGH, x)));
}

BUILTIN T exp10(T x) {
    x = confine(x, EXP2_LIMIT * LOG10_2_HIGH);
    T shifted = mad(x, (T)(M_LN10 / M_LN2), SHIFTER);
    T n = shifted - SHIFTER;
    return exp_from_parts(shifted, mad(n, -LOG10_2_LOW, mad(n, -LOG10_2_HIGH, x)) * (T)M_LN10);
}

BUILTIN T exp2(T x) {
    x = confine(x, EXP2_LIMIT);
    T shifted = x + SHIFTER;
    return exp_from_parts(shifted, (x - (shifted - SHIFTER)) * (T)M_LN2);
}

#endif
