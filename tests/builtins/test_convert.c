// Conversions between every pair of types, and to and from halves in memory, in every rounding mode.
#include "builtins/evaluate.h"

enum { SAMPLES = 32 * EVERY_WIDTH, MODE_COUNT = 5, MAX_EXPRESSION = 160 };

static const struct {
    const char *suffix;
    number (*direction)(number); // null for the default
} MODES[MODE_COUNT] = {{""}, {"_rte", rintl}, {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}};

static number x[SAMPLES];

// Near an integer, a tie or a limit of the other type, or anything at all.
static number random_real(const struct type *from, const struct type *to) {
    static const number EDGES[] = {0, -0.0, INFINITY, -INFINITY, NAN};
    number sign = next_random() % 2 ? 1 : -1;
    number near =
        to->precision
            ? round_to(to, sign * exp2l(random_between(to->min_exponent - to->precision - 2, to->max_exponent)), rintl)
            : random_integer(to);
    if (next_random() % 16 == 0) near = sign * largest(to);
    if (isfinite(near) && next_random() % 2) near += sign * (to->precision ? ulp_at(to, near) : 1) / 2;
    switch (next_random() % 8) {
    case 0: return EDGES[next_random() % COUNT_OF(EDGES)];
    case 1: return from_bits(from, next_random());
    default: return from_bits(from, to_bits(from, near) + next_random() % 3 - 1);
    }
}

static void fill(const struct type *from, const struct type *to) {
    for (size_t i = 0; i < SAMPLES; i++) x[i] = from->precision ? random_real(from, to) : random_integer(from);
}

static number to_real(const struct type *to, size_t mode, number value) {
    return round_to(to, value, MODES[mode].direction ? MODES[mode].direction : rintl);
}

// Returns false where the result is the implementation's to choose.
static bool converted(const struct type *from, const struct type *to, size_t mode, bool saturates, number *value) {
    if (to->precision) {
        *value = to_real(to, mode, *value);
        return true;
    }
    number whole = (MODES[mode].direction ? MODES[mode].direction : truncl)(*value);
    number confined = isnan(whole) ? 0 : fminl(fmaxl(whole, smallest(to)), largest(to));
    bool wraps = !saturates && !from->precision;
    *value = from_bits(to, to_bits(to, wraps ? whole : confined));
    return saturates || wraps || confined == whole;
}

static void check_pair(const struct type *from, const struct type *to, unsigned width) {
    char texts[2 * MODE_COUNT][MAX_EXPRESSION];
    const char *expressions[2 * MODE_COUNT];
    size_t count = to->precision ? MODE_COUNT : 2 * MODE_COUNT;
    for (size_t i = 0; i < count; i++) {
        snprintf(texts[i], MAX_EXPRESSION, "convert_%s#%s%s(x)", to->name, i < MODE_COUNT ? "" : "_sat",
                 MODES[i % MODE_COUNT].suffix);
        expressions[i] = texts[i];
    }
    struct evaluation job = {expressions, count, to, {from}, {x}, SAMPLES, width};
    number *results = evaluate(&job);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < SAMPLES; j++) {
            number value = x[j];
            if (converted(from, to, i % MODE_COUNT, i >= MODE_COUNT, &value))
                expect_exactly(&job, i, j, results, value);
        }
    }
    free(results);
}

static void every_pair_of_types_converts(void **state) {
    (void)state;
    for (size_t from = 0; from <= DOUBLE; from++) {
        for (size_t to = 0; to <= DOUBLE; to++) {
            fill(&TYPES[from], &TYPES[to]);
            if (from >= FLOAT || to >= FLOAT) check_pair(&TYPES[from], &TYPES[to], 1);
            check_pair(&TYPES[from], &TYPES[to], WIDTHS[(from + to) % COUNT_OF(WIDTHS)]);
        }
    }
}

static void halves_convert(void **state) {
    (void)state;
    static const int OTHERS[] = {CHAR, USHORT, INT, ULONG, FLOAT, DOUBLE};
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        const struct type *half = &TYPES[HALF], *other = &TYPES[OTHERS[i]];
        fill(half, other);
        check_pair(half, other, WIDTHS[i]);
        fill(other, half);
        check_pair(other, half, WIDTHS[(i + 4) % COUNT_OF(WIDTHS)]);
    }
}

// Through memory and back: a load is exact, as the next test shows.
static void check_half_stores(const struct type *from, unsigned width) {
    char texts[MODE_COUNT][MAX_EXPRESSION];
    const char *expressions[MODE_COUNT];
    for (size_t i = 0; i < MODE_COUNT; i++) {
        snprintf(texts[i], MAX_EXPRESSION,
                 "({ short s[16]; vstore_half#%s(x, 0, (half *)s); vload_half#(0, (half *)s); })", MODES[i].suffix);
        expressions[i] = texts[i];
    }
    struct evaluation job = {expressions, MODE_COUNT, &TYPES[FLOAT], {from}, {x}, SAMPLES, width};
    number *results = evaluate(&job);
    for (size_t i = 0; i < MODE_COUNT; i++)
        for (size_t j = 0; j < SAMPLES; j++) expect_exactly(&job, i, j, results, to_real(&TYPES[HALF], i, x[j]));
    free(results);
}

static void half_stores_round_once(void **state) {
    (void)state;
    for (const struct type *from = &TYPES[FLOAT]; from <= &TYPES[DOUBLE]; from++) {
        fill(from, &TYPES[HALF]);
        for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) check_half_stores(from, WIDTHS[i]);
    }
}

static number half_value(unsigned bits) {
    int exponent = bits >> 10 & 31;
    number fraction = bits & 1023;
    number magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexpl(1024 + fraction, exponent - 25)
                                      : ldexpl(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static void every_half_loads_exactly(void **state) {
    (void)state;
    static number patterns[1 << 16];
    for (size_t i = 0; i < COUNT_OF(patterns); i++) patterns[i] = i;
    for (unsigned width = 1; width <= 16; width *= 4) {
        struct evaluation job = {(const char *[]){"vload_half#(i, (global half *)in0)"},
                                 1,
                                 &TYPES[FLOAT],
                                 {&TYPES[USHORT]},
                                 {patterns},
                                 COUNT_OF(patterns),
                                 width};
        number *results = evaluate(&job);
        for (size_t i = 0; i < COUNT_OF(patterns); i++) expect_exactly(&job, 0, i, results, half_value(i));
        free(results);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_types_converts),
        cmocka_unit_test(halves_convert),
        cmocka_unit_test(half_stores_round_once),
        cmocka_unit_test(every_half_loads_exactly),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
