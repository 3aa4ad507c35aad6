// The half functions that are not simply the float function rounded once: see compiler/lower/builtins/half.c.
#include "library.h"

enum { SIGN = 0x8000, QUIET_NAN = 0x7e00 };

#define JUST_BELOW_ONE 0x1.ffcp-1f

// ---- Those that depend on the format ----

BUILTIN half nan(ushort code) { return as_half((ushort)(code | QUIET_NAN)); }

BUILTIN half nextafter(half x, half y) {
    ushort from_zero = (as_ushort(y) & SIGN) | 1;
    ushort neighbour = as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1);
    half next = x == 0 ? as_half(from_zero) : as_half(neighbour);
    return x == y ? y : x == x && y == y ? next : x + y;
}

BUILTIN half fract(half x, half *whole) {
    float wide = x, below = floor(wide);
    float fraction = wide - below;
    *whole = below;
    fraction = fraction > JUST_BELOW_ONE ? JUST_BELOW_ONE : fraction;
    return x == 0 || __builtin_isinf(x) ? __builtin_copysignf(0, wide) : fraction;
}

// An inexact sum gets an odd last bit, so that rounding it again is as good as rounding the exact sum. The error is
// Knuth's two-sum.
static float add_to_odd(float x, float y) {
    float sum = x + y;
    float y_part = sum - x;
    float error = (x - (sum - y_part)) + (y - y_part);
    uint toward_zero = as_uint(sum) - ((as_int(sum) ^ as_int(error)) < 0);
    return error < 0 || error > 0 ? as_float(toward_zero | 1) : sum;
}

// On x86, LLVM would call a routine for each lane. A float holds the product exactly.
BUILTIN half fma(half x, half y, half z) {
    return ON_GPU ? __builtin_elementwise_fma(x, y, z) : (half)add_to_odd((float)x * (float)y, z);
}

// ---- Those that the GPU does to two halves at once ----

BUILTIN half fabs(half x) { return __builtin_elementwise_abs(x); }
BUILTIN half copysign(half x, half y) { return __builtin_elementwise_copysign(x, y); }

// x86 would call a routine for these too.
BUILTIN half fmin(half x, half y) { return ON_GPU ? __builtin_elementwise_minnum(x, y) : y < x || x != x ? y : x; }
BUILTIN half fmax(half x, half y) { return ON_GPU ? __builtin_elementwise_maxnum(x, y) : x < y || x != x ? y : x; }

BUILTIN half min(half x, half y) { return ON_GPU ? fmin(x, y) : y < x ? y : x; }
BUILTIN half max(half x, half y) { return ON_GPU ? fmax(x, y) : x < y ? y : x; }
BUILTIN half clamp(half x, half low, half high) { return min(max(low, x), high); }

BUILTIN half mad(half x, half y, half z) {
#pragma OPENCL FP_CONTRACT ON
    return x * y + z;
}

// ---- Those for which the native forms have bits to spare ----

BUILTIN half exp(half x) { return native_exp((float)x); }
BUILTIN half exp2(half x) { return native_exp2((float)x); }
BUILTIN half exp10(half x) { return native_exp10((float)x); }
BUILTIN half log(half x) { return native_log((float)x); }
BUILTIN half log2(half x) { return native_log2((float)x); }
BUILTIN half log10(half x) { return native_log10((float)x); }

// ---- Those for which the half_ forms have, and cover the whole range ----

BUILTIN half sin(half x) { return half_sin((float)x); }
BUILTIN half cos(half x) { return half_cos((float)x); }
BUILTIN half tan(half x) { return half_tan((float)x); }
BUILTIN half powr(half x, half y) { return half_powr((float)x, (float)y); }
