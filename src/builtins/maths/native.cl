// The float functions that trade accuracy for speed: native_NAME, half_NAME, and __relaxed_NAME, which replaces NAME
// under the fast-math options.
//
// On the GPU they are the special-function unit's approximations. The CPU has none, and uses the full functions.
#include "../library.h"

#if ON_GPU
#define GPU_OR(approximation, full) (approximation)
#else
#define GPU_OR(approximation, full) (full)
#endif

#define LOG2_10 ((float)(M_LN10 / M_LN2))
#define LOG10_2 ((float)(M_LN2 / M_LN10))

BUILTIN float native_sin(float x) { return GPU_OR(__nvvm_sin_approx_ftz_f(x), sin(x)); }
BUILTIN float native_cos(float x) { return GPU_OR(__nvvm_cos_approx_ftz_f(x), cos(x)); }
BUILTIN float native_exp2(float x) { return GPU_OR(__nvvm_ex2_approx_ftz_f(x), exp2(x)); }
BUILTIN float native_log2(float x) { return GPU_OR(__nvvm_lg2_approx_ftz_f(x), log2(x)); }
BUILTIN float native_recip(float x) { return GPU_OR(__nvvm_rcp_approx_ftz_f(x), 1 / x); }
BUILTIN float native_rsqrt(float x) { return GPU_OR(__nvvm_rsqrt_approx_ftz_f(x), rsqrt(x)); }
BUILTIN float native_sqrt(float x) { return GPU_OR(__nvvm_sqrt_approx_ftz_f(x), sqrt(x)); }
BUILTIN float native_divide(float x, float y) { return GPU_OR(x * native_recip(y), x / y); }
BUILTIN float native_tan(float x) { return GPU_OR(native_divide(native_sin(x), native_cos(x)), tan(x)); }
BUILTIN float native_exp(float x) { return GPU_OR(native_exp2(x * M_LOG2E_F), exp(x)); }
BUILTIN float native_exp10(float x) { return GPU_OR(native_exp2(x * LOG2_10), exp10(x)); }
BUILTIN float native_log(float x) { return GPU_OR(native_log2(x) * M_LN2_F, log(x)); }
BUILTIN float native_log10(float x) { return GPU_OR(native_log2(x) * LOG10_2, log10(x)); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }

// Unlike the native forms, these keep subnormal numbers.
BUILTIN float __relaxed_exp(float x) { return GPU_OR(exp2(x * M_LOG2E_F), exp(x)); }
BUILTIN float __relaxed_log2(float x) { return GPU_OR(__nvvm_lg2_approx_f(x), log2(x)); }
BUILTIN float __relaxed_log(float x) { return GPU_OR(__relaxed_log2(x) * M_LN2_F, log(x)); }
BUILTIN float __relaxed_powr(float x, float y) { return exp2(y * __relaxed_log2(x)); }
BUILTIN float __relaxed_sin(float x) { return native_sin(x); }
BUILTIN float __relaxed_cos(float x) { return native_cos(x); }

BUILTIN float __relaxed_sincos(float x, float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}

// Their bound is on the relative error, which the approximations of logarithms and sines miss near zeros.
BUILTIN float half_sin(float x) { return sin(x); }
BUILTIN float half_cos(float x) { return cos(x); }
BUILTIN float half_tan(float x) { return tan(x); }
BUILTIN float half_log(float x) { return log(x); }
BUILTIN float half_log2(float x) { return log2(x); }
BUILTIN float half_log10(float x) { return log10(x); }
BUILTIN float half_powr(float x, float y) { return powr(x, y); }
BUILTIN float half_exp(float x) { return __relaxed_exp(x); }
BUILTIN float half_exp2(float x) { return exp2(x); }
BUILTIN float half_exp10(float x) { return GPU_OR(exp2(x * LOG2_10), exp10(x)); }
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_recip(float x) { return 1 / x; }
BUILTIN float half_rsqrt(float x) { return rsqrt(x); }
BUILTIN float half_sqrt(float x) { return sqrt(x); }
