// The geometric functions, which are the only ones that are stored for each width.
#include "real.h"

// Scaling by this, one way or the other, brings any vector's squared length into the range of normal numbers.
#define RESCALE BY_TYPE(0x1p100f, 0x1p600)

BUILTIN T dot(V p, V q) {
    T *x = (T *)&p;
    T *y = (T *)&q;
    T sum = x[0] * y[0];
#pragma unroll
    for (int i = 1; i < LANES; i++) sum = mad(x[i], y[i], sum);
    return sum;
}

static bool is_extreme(T square) { return square < 1 / RESCALE || square == INFINITY; }

BUILTIN T length(V p) {
    T square = dot(p, p);
    T undo = 1;
    if (RARELY(is_extreme(square))) {
        undo = square < 1 ? 1 / RESCALE : RESCALE;
        p *= square < 1 ? RESCALE : 1 / RESCALE;
        square = dot(p, p);
    }
    return sqrt(square) * undo;
}

static V to_unit_length(V p) {
    T square = dot(p, p);
    return p * rsqrt(square == 0 ? 1 : square);
}

// Only the length is taken from the reduced vector, whose small lanes have lost bits.
static V normalize_huge(V p) {
    V reduced = p * (1 / RESCALE);
    T square = dot(reduced, reduced);
    if (square != INFINITY) return p * rsqrt(square) * (1 / RESCALE);
    V one = __builtin_elementwise_copysign((V)1, p);
    return to_unit_length(__builtin_elementwise_abs(p) == (T)INFINITY ? one : 0 * p);
}

BUILTIN V normalize(V p) {
    T square = dot(p, p);
    if (RARELY(is_extreme(square))) return square < 1 ? to_unit_length(p * RESCALE) : normalize_huge(p);
    return p * rsqrt(square);
}

BUILTIN T distance(V p, V q) { return length(p - q); }

#ifdef T_IS_float
BUILTIN T fast_length(V p) { return sqrt(dot(p, p)); }
BUILTIN T fast_distance(V p, V q) { return fast_length(p - q); }
BUILTIN V fast_normalize(V p) { return to_unit_length(p); }
#endif

#if LANES >= 3
// Unfused, so that a vector crossed with itself is exactly zero.
BUILTIN V cross(V p, V q) {
    V result = 0;
    result.xyz = p.yzx * q.zxy - p.zxy * q.yzx;
    return result;
}
#endif
