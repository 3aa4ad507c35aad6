// Comparisons, classifications, and the functions that take a mask.
#include "builtins/evaluate.h"

enum { SAMPLES = 16 * EVERY_WIDTH };

static number x[SAMPLES], y[SAMPLES], z[SAMPLES];

static number random_real(const struct type *type) {
    const number edges[] = {0, ulp_at(type, 0), ldexpl(0.5, type->min_exponent), 1, largest(type), INFINITY, NAN};
    return edges[next_random() % COUNT_OF(edges)] * (next_random() % 2 ? 1 : -1);
}

static void check_relations(const struct type *type, unsigned width) {
    static const char *const RELATIONS[] = {
        "isequal(x, y)",        "isnotequal(x, y)", "isgreater(x, y)",
        "isgreaterequal(x, y)", "isless(x, y)",     "islessequal(x, y)",
        "islessgreater(x, y)",  "isordered(x, y)",  "isunordered(x, y)",
        "isfinite(x)",          "isinf(x)",         "isnan(x)",
        "isnormal(x)",          "signbit(x)",
    };
    const struct type *result = integer_type(width == 1 ? 32 : type->bits, true);
    struct evaluation job = {RELATIONS, COUNT_OF(RELATIONS), result, {type, type}, {x, y}, SAMPLES, width};
    number *results = evaluate(&job);
    for (size_t i = 0; i < SAMPLES; i++) {
        number a = x[i];
        number b = y[i];
        bool is_normal = isfinite(a) && fabsl(a) >= ldexpl(0.5, type->min_exponent);
        const bool truths[COUNT_OF(RELATIONS)] = {
            a == b,
            a != b,
            a > b,
            a >= b,
            a < b,
            a <= b,
            islessgreater(a, b),
            !isunordered(a, b),
            isunordered(a, b),
            isfinite(a),
            isinf(a),
            isnan(a),
            is_normal,
            signbit(a),
        };
        for (size_t j = 0; j < COUNT_OF(RELATIONS); j++)
            expect_exactly(&job, j, i, results, width == 1 ? truths[j] : -truths[j]);
    }
    free(results);
}

static void relations_give_one_or_all_ones(void **state) {
    (void)state;
    for (const struct type *type = &TYPES[FLOAT]; type <= &TYPES[HALF]; type++) {
        for (size_t i = 0; i < SAMPLES; i++) {
            x[i] = random_real(type);
            y[i] = random_real(type);
        }
        for (size_t i = 0; i < COUNT_OF(WIDTHS); i += type == &TYPES[HALF] ? 3 : 1) check_relations(type, WIDTHS[i]);
    }
}

enum { SELECT, BITSELECT, ANY, ALL, SHUFFLE, SHUFFLE2, MASK_FUNCTIONS };

// The values are kept as integers of the type's size, and z is the mask.
static number masked(int function, const struct type *integers, size_t i, unsigned width) {
    size_t first = i - i % width;
    uint64_t mask = to_bits(integers, z[i]);
    unsigned set = 0;
    for (size_t lane = first; lane < first + width; lane++) set += z[lane] < 0;
    switch (function) {
    case SELECT: return (width == 1 ? z[i] != 0 : z[i] < 0) ? y[i] : x[i];
    case BITSELECT: return from_bits(integers, (to_bits(integers, x[i]) & ~mask) | (to_bits(integers, y[i]) & mask));
    case ANY: return set > 0;
    case ALL: return set == width;
    case SHUFFLE: return x[first + mask % width];
    default: return (mask & width ? y : x)[first + mask % width];
    }
}

static void check_masks(const struct type *type, unsigned width) {
    static const char *const EXPRESSIONS[MASK_FUNCTIONS] = {
        [SELECT] = "select(AS(x), AS(y), z)",
        [BITSELECT] = "bitselect(AS(x), AS(y), AS(z))",
        [ANY] = "(T)(any(z))",
        [ALL] = "(T)(all(z))",
        [SHUFFLE] = "shuffle(AS(x), AS_MASK(z))",
        [SHUFFLE2] = "shuffle2(AS(x), AS(y), AS_MASK(z))",
    };
    const struct type *integers = integer_type(type->bits, true);
    for (size_t i = 0; i < SAMPLES; i++) {
        x[i] = random_integer(integers);
        y[i] = random_integer(integers);
        z[i] = i < EVERY_WIDTH ? -1 : i < 2 * EVERY_WIDTH ? 0 : random_integer(integers);
    }
    char options[64];
    const char *suffix = width_suffix(width);
    snprintf(options, sizeof options, "-DAS=as_%s%s -DAS_MASK=as_u%s%s", type->name, suffix, integers->name, suffix);
    size_t count = width == 1 || width == 3 ? SHUFFLE : MASK_FUNCTIONS;
    struct evaluation job = {EXPRESSIONS, count,   integers, {integers, integers, integers},
                             {x, y, z},   SAMPLES, width,    options};
    number *results = evaluate(&job);
    for (size_t function = 0; function < count; function++)
        for (size_t i = 0; i < SAMPLES; i++)
            expect_exactly(&job, function, i, results, masked(function, integers, i, width));
    free(results);
}

static void masks_choose_lanes_and_bits(void **state) {
    (void)state;
    static const int SOME_TYPES[] = {UCHAR, SHORT, INT, ULONG, FLOAT, DOUBLE};
    for (size_t i = 0; i < COUNT_OF(SOME_TYPES); i++)
        for (size_t j = 0; j < COUNT_OF(WIDTHS); j++) check_masks(&TYPES[SOME_TYPES[i]], WIDTHS[j]);
    check_masks(&TYPES[HALF], 8);
}

static void a_shuffle_has_the_width_of_its_mask(void **state) {
    (void)state;
    cl_kernel kernel =
        build_kernel("kernel void test(global int *out) {"
                     "    vstore4(shuffle((int2)(10, 11), (uint4)(1, 0, 3, 6)), 0, out);"
                     "    vstore2(shuffle2((int4)(1, 2, 3, 4), (int4)(5, 6, 7, 8), (uint2)(14, 9)), 2, out);"
                     "}");
    cl_int results[6];
    cl_mem out = make_buffer(sizeof results, NULL);
    SET_ARG(kernel, 0, out);
    run_kernel(kernel, 1, 0);
    read_buffer(out, results, sizeof results);
    assert_memory_equal(results, ((cl_int[]){11, 10, 11, 10, 7, 2}), sizeof results);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relations_give_one_or_all_ones),
        cmocka_unit_test(masks_choose_lanes_and_bits),
        cmocka_unit_test(a_shuffle_has_the_width_of_its_mask),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
