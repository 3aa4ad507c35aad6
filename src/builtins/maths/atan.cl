// atan and atan2, from the angle in the first octant.
#include "../real.h"

// (atan t - t) / t^3 for t in [0, 1], in t^2.
static constant T ATAN_TAIL[] = {
#ifdef T_IS_float
    -0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230abp-3,  0x1.b4dfdcp-4,
    -0x1.3553f4p-4, 0x1.61f756p-5, -0x1.0c23fep-6, 0x1.7ec1c4p-9,
#else
    -0x1.555555555544cp-2, 0x1.999999998411p-3,    -0x1.2492491fa2135p-3, 0x1.c71c709e19f6ap-4,   -0x1.745d02310537bp-4,
    0x1.3b12b2e8e2d27p-4,  -0x1.11089d02ddf01p-4,  0x1.e1781735b68dep-5,  -0x1.ad32ba4e017dbp-5,  0x1.7ee3f62d4d82ep-5,
    -0x1.4f4521c9da317p-5, 0x1.1715db009b2bap-5,   -0x1.a726a9184d759p-6, 0x1.162c3d9481203p-6,   -0x1.2cf76bec5bd48p-7,
    0x1.f96cc72693d7ap-9,  -0x1.312a3f031e478p-10, 0x1.d3bb112b624b5p-13, -0x1.53e5c930b22f2p-16,
#endif
};

// What rounding pi / 2 to T leaves out.
#define HALF_PI_REST BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)

// The angle whose tangent is t, or 1 / t if it is steep.
static T first_quadrant(T t, bool is_steep) {
    T square = t * t;
    T angle = mad(t * square, POLYNOMIAL(square, ATAN_TAIL), t);
    T complement = (T)M_PI_2 + (HALF_PI_REST - angle);
    return is_steep ? complement : angle;
}

BUILTIN T atan(T x) {
    T magnitude = fabs(x);
    T inverse = reciprocal(min(magnitude, (T)0x1p100));
    bool is_steep = magnitude > 1;
    return copysign(first_quadrant(is_steep ? inverse : magnitude, is_steep), x);
}

BUILTIN T atan2(T y, T x) {
    T rise = fabs(y);
    T run = fabs(x);
    bool is_steep = rise > run;
    T t = (is_steep ? run : rise) / (is_steep ? rise : run);
    T diagonal = run == 0 ? 0 : 1; // two zeros or two infinities have no quotient
    T angle = first_quadrant(rise == run ? diagonal : t, is_steep);
    T supplement = (T)M_PI - angle;
    return copysign(is_negative(x) ? supplement : angle, y);
}
