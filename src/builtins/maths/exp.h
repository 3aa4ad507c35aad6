// The core of every exponential: e^x = 2^n e^r, where n is the integer nearest to x / ln 2.
#pragma once

#include "../real.h"

// The high parts have so few bits that their products with any exponent are exact.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43)
#define LOG10_2_HIGH BY_TYPE(0x1.344p-2f, 0x1.34413509f8p-2)
#define LOG10_2_LOW BY_TYPE(0x1.3509f8p-18f, -0x1.80433b83b532ap-44)

// Beyond 2 to this power and its reciprocal, every result is infinite or zero.
#define EXP2_LIMIT ((T)(BIAS + FRACTION_BITS + 10))
#define EXP_LIMIT (EXP2_LIMIT * (T)M_LN2)

// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
static constant T EXP_TAIL[] = {
#ifdef T_IS_float
    0x1.fffffap-2, 0x1.555492p-3, 0x1.555a26p-5, 0x1.123988p-7, 0x1.694cd2p-10,
#else
    0x1.000000000000ap-1,  0x1.55555555554fep-3,  0x1.55555555506acp-5,  0x1.1111111126b2ep-7,  0x1.6c16c1847c94ap-10,
    0x1.a01a012ffa313p-13, 0x1.a019994c1319bp-16, 0x1.71df18b9a77afp-19, 0x1.28ae10fc92d74p-22, 0x1.ad9371fbf06c3p-26,
#endif
};

// A NaN stays one.
static T confine(T x, T limit) {
    x = x < -limit ? -limit : x;
    return x > limit ? limit : x;
}

// 2^n e^r, where `shifted` is n + SHIFTER.
static T exp_from_parts(T shifted, T r) {
    T power = mad(mad(POLYNOMIAL(r, EXP_TAIL), r, (T)1), r, (T)1);
    return scale(power, shifted_integer(shifted));
}
