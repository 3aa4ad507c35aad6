// tgamma, by Stirling's series. Smaller arguments are raised by the recurrence, and negative ones reflected.
#include "pair.h"

#define SQRT_2PI 0x1.40d931ff62706p1

// From here on the series is exact in a double; past the limit every result is infinite or zero.
enum { STIRLING_START = 10, GAMMA_LIMIT = 200 };

// B(2k) / (2k (2k - 1)), with the Bernoulli numbers.
static constant T STIRLING[] = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156};

static struct pair pair_add(struct pair x, T y) {
    struct pair sum = fabs(x.high) > fabs(y) ? ordered_sum(x.high, y) : ordered_sum(y, x.high);
    return (struct pair){sum.high, sum.low + x.low};
}

// ln(gamma(z) / sqrt(2 pi)) = (z - 1/2) ln z - z + 1 / (12 z) - ...
static struct pair stirling(struct pair z) {
    T inverse = 1 / z.high;
    struct pair logarithm = pair_log(z.high);
    logarithm.low += z.low * inverse;
    struct pair sum = pair_add(pair_multiply(pair_add(z, -0.5), logarithm), -z.high);
    return pair_add(sum, inverse * POLYNOMIAL(inverse * inverse, STIRLING) - z.low);
}

static T gamma_of(T x) {
    if (!(fabs(x) > 0x1p-54)) return 1 / x;
    if (x < 0 && is_integer(x)) return NAN;

    T magnitude = fmin(fabs(x), (T)GAMMA_LIMIT);
    struct pair z = pair_of(magnitude);
    struct pair product = pair_of(1);
    for (; z.high < STIRLING_START; z = pair_add(z, 1)) product = pair_multiply(product, z);
    T divisor = product.high + product.low;

    // The exponential is applied in two halves, since it alone can be out of range when the result is not.
    T root = pair_exp(pair_scale(stirling(z), copysign(0.5, x)));
    if (x > 0) return SQRT_2PI * root / divisor * root;
    return SQRT_2PI / 2 * divisor * root / (magnitude * sinpi(x)) * root;
}

BUILTIN double tgamma(double x) { return gamma_of(x); }
BUILTIN float tgamma(float x) { return gamma_of(x); }
