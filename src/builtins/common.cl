// The common functions.
#include "real.h"

// These may give anything for a NaN, so each is what its device does in one instruction.
BUILTIN T min(T x, T y) { return ON_GPU ? fmin(x, y) : y < x ? y : x; }
BUILTIN T max(T x, T y) { return ON_GPU ? fmax(x, y) : x < y ? y : x; }

// A NaN gives `low`.
BUILTIN T clamp(T x, T low, T high) { return min(max(low, x), high); }

BUILTIN T degrees(T angle) { return angle * (T)(180 / M_PI); }
BUILTIN T radians(T angle) { return angle * (T)(M_PI / 180); }

BUILTIN T mix(T x, T y, T weight) { return mad(y - x, weight, x); }
BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; }

BUILTIN T smoothstep(T low, T high, T x) {
    T t = clamp((x - low) / (high - low), (T)0, (T)1);
    return t * t * mad((T)-2, t, (T)3);
}

BUILTIN T sign(T x) {
    T magnitude = x == 0 ? 0 : 1;
    return x == x ? copysign(magnitude, x) : 0;
}
