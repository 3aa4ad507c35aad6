// The geometric functions, also on vectors whose squared length is out of range.
#include "builtins/evaluate.h"

enum { SAMPLES = 16 * EVERY_WIDTH };

enum function { LENGTH, DISTANCE, NORMALIZE, DOT, CROSS };

static number x[SAMPLES], y[SAMPLES];

// A vector's magnitude is up to 2^spread either way, and some lanes are far smaller than the rest.
static void fill(const struct type *type, unsigned width, int spread) {
    number size = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        if (i % width == 0) size = exp2l(random_between(-spread, spread));
        x[i] = round_to(type, size * random_between(-1, 1), rintl);
        if (next_random() % 4 == 0) x[i] = round_to(type, x[i] * exp2l(random_between(-spread, 0)), rintl);
        y[i] = round_to(type, size * random_between(-1, 1), rintl);
    }
}

// Also gives the size of which the error may be a few ulp.
static number reference(enum function function, size_t i, unsigned width, number *size) {
    const number *p = &x[i - i % width];
    const number *q = &y[i - i % width];
    number length = 0, distance = 0, dot = 0, other_length = 0;
    for (unsigned lane = 0; lane < width; lane++) {
        length = hypotl(length, p[lane]);
        other_length = hypotl(other_length, q[lane]);
        distance = hypotl(distance, p[lane] - q[lane]);
        dot += p[lane] * q[lane];
    }
    unsigned next = (i % width + 1) % 3;
    unsigned last = (i % width + 2) % 3;
    *size = length * other_length;
    switch (function) {
    case LENGTH: return *size = length;
    case DISTANCE: return *size = distance;
    case NORMALIZE: return *size = length ? x[i] / length : 0;
    case DOT: return dot;
    default: return i % width == 3 ? 0 : p[next] * q[last] - p[last] * q[next];
    }
}

static void check(const char *const *expressions, size_t count, const struct type *type, unsigned width) {
    struct evaluation job = {expressions, count, type, {type, type}, {x, y}, SAMPLES, width};
    number *results = evaluate(&job);
    for (enum function function = 0; function < count; function++) {
        for (size_t i = 0; i < SAMPLES; i++) {
            number size;
            number expected = reference(function, i, width, &size);
            number got = results[function * SAMPLES + i];
            if (fabsl(got - expected) <= (2.5 + width / 2.0) * ulp_at(type, size)) continue;
            print_case(&job, function, i, got, expected);
            fail();
        }
    }
    free(results);
}

static const char *const FULL[] = {"(T)length(x)", "(T)distance(x, y)", "normalize(x)", "(T)dot(x, y)", "cross(x, y)"};
static const char *const FAST[] = {"(T)fast_length(x)", "(T)fast_distance(x, y)", "fast_normalize(x)"};

static void moderate_vectors(void **state) {
    (void)state;
    for (const struct type *type = &TYPES[FLOAT]; type <= &TYPES[DOUBLE]; type++) {
        for (unsigned width = 1; width <= 4; width++) {
            fill(type, width, 20);
            check(FULL, width < 3 ? CROSS : COUNT_OF(FULL), type, width);
            if (type == &TYPES[FLOAT]) check(FAST, COUNT_OF(FAST), type, width);
        }
    }
}

static void tiny_and_huge_vectors(void **state) {
    (void)state;
    for (const struct type *type = &TYPES[FLOAT]; type <= &TYPES[DOUBLE]; type++) {
        for (unsigned width = 1; width <= 4; width++) {
            fill(type, width, type->max_exponent - 2);
            check(FULL, DOT, type, width);
        }
    }
}

static void half_vectors(void **state) {
    (void)state;
    fill(&TYPES[HALF], 3, 6);
    check(FULL, COUNT_OF(FULL), &TYPES[HALF], 3);
    fill(&TYPES[HALF], 2, 14);
    check(FULL, DOT, &TYPES[HALF], 2);
}

static void normalize_has_special_cases(void **state) {
    (void)state;
    static const number INPUTS[] = {0, -0.0, -INFINITY, 5, NAN, 1, 0x1p-149, 0};
    static const number EXPECTED[] = {0, -0.0, -1, 0, NAN, NAN, 1, 0};
    const struct type *type = &TYPES[FLOAT];
    struct evaluation job = {&FULL[NORMALIZE], 1, type, {type}, {INPUTS}, COUNT_OF(INPUTS), 2};
    number *results = evaluate(&job);
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++) expect_exactly(&job, 0, i, results, EXPECTED[i]);
    free(results);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moderate_vectors),
        cmocka_unit_test(tiny_and_huge_vectors),
        cmocka_unit_test(half_vectors),
        cmocka_unit_test(normalize_has_special_cases),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
