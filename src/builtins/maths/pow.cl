// pow, powr, pown and rootn, as e^(y ln x). The exponential magnifies the error of its argument, which therefore has
// more than T's precision.
#include "pair.h"

// ln |x|, for any x.
static struct pair log_of_magnitude(T x) {
    T magnitude = fabs(x);
    struct pair result = pair_log(magnitude);
    result.high = magnitude < INFINITY ? result.high : magnitude;
    result.high = magnitude == 0 ? -INFINITY : result.high;
    return result;
}

// Zero times infinity gives the NaNs that powr must have.
static T power_of_magnitude(T x, T y) { return pair_exp(pair_scale(log_of_magnitude(x), y)); }

BUILTIN T powr(T x, T y) {
    T result = power_of_magnitude(x, y);
    return x < 0 ? NAN : result;
}

BUILTIN T pow(T x, T y) {
    T result = power_of_magnitude(x, y);
    result = fabs(x) == 1 && y == y ? 1 : result;
    result = flip_sign(result, is_odd(y) ? to_bits(x) : 0);
    result = x < 0 && x > -INFINITY && !is_integer(y) ? NAN : result;
    return x == 1 || y == 0 ? 1 : result;
}

// A float cannot hold every int.
static struct pair pair_of_integer(int n) {
    int low = n % BY_TYPE(256, 1);
    return ordered_sum(n - low, low);
}

static T signed_power(T x, struct pair y, int n) {
    return flip_sign(pair_exp(pair_multiply(log_of_magnitude(x), y)), n & 1 ? to_bits(x) : 0);
}

BUILTIN T pown(T x, int n) {
    T result = signed_power(x, pair_of_integer(n), n);
    return n == 0 ? 1 : result;
}

BUILTIN T rootn(T x, int n) {
    T inverse = reciprocal(n);
    T result = signed_power(x, (struct pair){inverse, fma(-inverse, (T)n, (T)1) * inverse}, n);
    return n == 0 || (x < 0 && n % 2 == 0) ? NAN : result;
}
