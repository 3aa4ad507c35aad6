// The integer functions, for every type and width.
#include "builtins/evaluate.h"

enum { SAMPLES = 32 * EVERY_WIDTH };

typedef __int128 wide;

static const struct type *type; // under test

static wide least(wide x, wide y) { return x < y ? x : y; }
static wide most(wide x, wide y) { return x < y ? y : x; }
static wide saturate(wide x) { return least(most(x, smallest(type)), largest(type)); }
static uint64_t pattern(wide x) { return to_bits(type, (number)x); }

// The product of two ulongs needs all 128 bits.
static wide high_half(wide x, wide y) {
    return type->is_signed ? x * y >> type->bits : (wide)((unsigned __int128)x * y >> type->bits);
}

enum function {
    ABS,
    ABS_DIFF,
    ADD_SAT,
    SUB_SAT,
    HADD,
    RHADD,
    MIN,
    MAX,
    CLAMP,
    CLZ,
    CTZ,
    POPCOUNT,
    ROTATE,
    MUL_HI,
    MAD_HI,
    MAD_SAT,
    BIT_REVERSE,
    INSERT,
    EXTRACT_SIGNED,
    EXTRACT_UNSIGNED,
    FUNCTION_COUNT,
};

// Each work-item has a bit field of its own, from an empty one to the whole number.
#define BITS "(8 * sizeof *out)"
#define OFFSET "i % (" BITS " + 1)"
#define FIELD OFFSET ", " BITS " - " OFFSET " - i / 2 % (" BITS " + 1 - " OFFSET ")"

static const char *const EXPRESSIONS[] = {
    [ABS] = "abs(x)",
    [ABS_DIFF] = "abs_diff(x, y)",
    [ADD_SAT] = "add_sat(x, y)",
    [SUB_SAT] = "sub_sat(x, y)",
    [HADD] = "hadd(x, y)",
    [RHADD] = "rhadd(x, y)",
    [MIN] = "min(x, y)",
    [MAX] = "max(x, y)",
    [CLAMP] = "clamp(x, min(y, z), max(y, z))",
    [CLZ] = "clz(x)",
    [CTZ] = "ctz(x)",
    [POPCOUNT] = "popcount(x)",
    [ROTATE] = "rotate(x, y)",
    [MUL_HI] = "mul_hi(x, y)",
    [MAD_HI] = "mad_hi(x, y, z)",
    [MAD_SAT] = "mad_sat(x, y, z)",
    [BIT_REVERSE] = "bit_reverse(x)",
    [INSERT] = "bitfield_insert(x, y, " FIELD ")",
    [EXTRACT_SIGNED] = "bitfield_extract_signed(x, " FIELD ")",
    [EXTRACT_UNSIGNED] = "bitfield_extract_unsigned(x, " FIELD ")",
};

static wide of_field(enum function function, wide x, wide y, size_t item) {
    size_t offset = item % (type->bits + 1), room = type->bits - offset, count = room - item / 2 % (room + 1);
    wide end = (wide)1 << count, field = x >> offset & (end - 1);
    if (function == INSERT) return x ^ (field ^ (y & (end - 1))) << offset;
    return function == EXTRACT_SIGNED && 2 * field >= end ? field - end : field;
}

static wide reference(enum function function, wide x, wide y, wide z, size_t item) {
    int turn = (int)(y & (type->bits - 1));
    switch (function) {
    case ABS: return most(x, -x);
    case ABS_DIFF: return most(x - y, y - x);
    case ADD_SAT: return saturate(x + y);
    case SUB_SAT: return saturate(x - y);
    case HADD: return (x + y) >> 1;
    case RHADD: return (x + y + 1) >> 1;
    case MIN: return least(x, y);
    case MAX: return most(x, y);
    case CLAMP: return least(most(x, least(y, z)), most(y, z));
    case CLZ: return x ? __builtin_clzll(pattern(x)) - (64 - type->bits) : type->bits;
    case CTZ: return x ? __builtin_ctzll(pattern(x)) : type->bits;
    case POPCOUNT: return __builtin_popcountll(pattern(x));
    case ROTATE: return (wide)pattern(x) << turn | (wide)pattern(x) >> (type->bits - turn);
    case MUL_HI: return high_half(x, y);
    case MAD_HI: return high_half(x, y) + z;
    case BIT_REVERSE: return __builtin_bitreverse64(pattern(x)) >> (64 - type->bits);
    case INSERT:
    case EXTRACT_SIGNED:
    case EXTRACT_UNSIGNED: return of_field(function, x, y, item);
    default: return !type->is_signed && high_half(x, y) ? (wide)largest(type) : saturate(x * y + z);
    }
}

static number x[SAMPLES], y[SAMPLES], z[SAMPLES];

static void fill(number *numbers, const struct type *of) {
    for (size_t i = 0; i < SAMPLES; i++) numbers[i] = random_integer(of);
}

static void check_functions(unsigned width) {
    struct evaluation job = {EXPRESSIONS, FUNCTION_COUNT, type,  {type, type, type},
                             {x, y, z},   SAMPLES,        width, "-cl-std=CL3.0"};
    number *results = evaluate(&job);
    for (enum function function = 0; function < FUNCTION_COUNT; function++)
        for (size_t i = 0; i < SAMPLES; i++)
            expect_exactly(&job, function, i, results,
                           from_bits(type, reference(function, x[i], y[i], z[i], i / width)));
    free(results);
}

static void functions_match_exact_arithmetic(void **state) {
    (void)state;
    for (type = &TYPES[CHAR]; type <= &TYPES[ULONG]; type++) {
        fill(x, type);
        fill(y, type);
        fill(z, type);
        for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) check_functions(WIDTHS[i]);
    }
}

static void upsample_joins_halves(void **state) {
    (void)state;
    for (type = &TYPES[CHAR]; type <= &TYPES[UINT]; type++) {
        const struct type *low = integer_type(type->bits, false);
        fill(x, type);
        fill(y, low);
        struct evaluation job = {
            (const char *[]){"upsample(x, y)"}, 1, type + 2, {type, low}, {x, y}, SAMPLES, WIDTHS[type - TYPES]};
        number *results = evaluate(&job);
        for (size_t i = 0; i < SAMPLES; i++) expect_exactly(&job, 0, i, results, ldexpl(x[i], type->bits) + y[i]);
        free(results);
    }
}

static void products_of_24_bits_wrap(void **state) {
    (void)state;
    static const char *const PRODUCTS[] = {"mul24(x >> 8, y >> 8)", "mad24(x >> 8, y >> 8, z)"};
    for (size_t w = 0; w < COUNT_OF(WIDTHS); w++) {
        type = &TYPES[w % 2 ? INT : UINT];
        fill(x, type);
        fill(y, type);
        fill(z, type);
        struct evaluation job = {PRODUCTS, 2, type, {type, type, type}, {x, y, z}, SAMPLES, WIDTHS[w]};
        number *results = evaluate(&job);
        for (size_t i = 0; i < SAMPLES; i++) {
            wide product = ((wide)x[i] >> 8) * ((wide)y[i] >> 8);
            expect_exactly(&job, 0, i, results, from_bits(type, product));
            expect_exactly(&job, 1, i, results, from_bits(type, product + (wide)z[i]));
        }
        free(results);
    }
}

static number byte_of(number packed, int index, bool is_signed) {
    return from_bits(integer_type(8, is_signed), (uint64_t)packed >> 8 * index);
}

static void dot_products_of_bytes_saturate(void **state) {
    (void)state;
    enum { FORMS = 4 };
#define PRODUCTS(a, b, packing, result)                                                                                \
    "dot(as_" a "4(x), as_" b "4(y))", "dot_4x8packed_" packing "_" result "(x, y)",                                   \
        "dot_acc_sat(as_" a "4(x), as_" b "4(y), as_" result "(z))",                                                   \
        "dot_acc_sat_4x8packed_" packing "_" result "(x, y, z)"
    static const char *const DOTS[] = {PRODUCTS("uchar", "uchar", "uu", "uint"), PRODUCTS("uchar", "char", "us", "int"),
                                       PRODUCTS("char", "uchar", "su", "int"), PRODUCTS("char", "char", "ss", "int")};
    const struct type *packed = &TYPES[UINT];
    fill(x, packed);
    fill(y, packed);
    fill(z, packed);
    struct evaluation job = {DOTS,      COUNT_OF(DOTS), packed, {packed, packed, packed},
                             {x, y, z}, SAMPLES,        1,      "-cl-std=CL3.0"};
    number *results = evaluate(&job);
    for (size_t d = 0; d < COUNT_OF(DOTS); d++) {
        size_t signs = d / FORMS;
        type = integer_type(32, signs);
        for (size_t i = 0; i < SAMPLES; i++) {
            number sum = d % FORMS < 2 ? 0 : from_bits(type, z[i]);
            for (int j = 0; j < 4; j++) sum += byte_of(x[i], j, signs & 2) * byte_of(y[i], j, signs & 1);
            expect_exactly(&job, d, i, results, from_bits(packed, saturate(sum)));
        }
    }
    free(results);
}

static void a_scalar_argument_serves_every_lane(void **state) {
    (void)state;
    static const char *const MIXED[] = {"min(x, 1000)", "max(x, -7)", "clamp(x, -7, 1000)"};
    type = &TYPES[INT];
    fill(x, type);
    struct evaluation job = {MIXED, COUNT_OF(MIXED), type, {type}, {x}, SAMPLES, 8};
    number *results = evaluate(&job);
    for (size_t i = 0; i < SAMPLES; i++) {
        expect_exactly(&job, 0, i, results, fminl(x[i], 1000));
        expect_exactly(&job, 1, i, results, fmaxl(x[i], -7));
        expect_exactly(&job, 2, i, results, fminl(fmaxl(x[i], -7), 1000));
    }
    free(results);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_match_exact_arithmetic),
        cmocka_unit_test(upsample_joins_halves),
        cmocka_unit_test(products_of_24_bits_wrap),
        cmocka_unit_test(dot_products_of_bytes_saturate),
        cmocka_unit_test(a_scalar_argument_serves_every_lane),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
