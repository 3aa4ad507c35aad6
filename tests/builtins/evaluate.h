// Applies OpenCL C expressions to arrays on the device. On the host every number is a long double, which holds each
// value of each OpenCL type exactly.
#pragma once

#include "support/random.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long double number;

struct type {
    const char *name;
    int bits;
    bool is_signed;
    int precision, min_exponent, max_exponent; // as in float.h, or zeros for an integer type
};

// Each signed integer type comes just before its unsigned one.
enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE, HALF, TYPE_COUNT };

static const struct type TYPES[] = {
    {"char", 8, true},
    {"uchar", 8},
    {"short", 16, true},
    {"ushort", 16},
    {"int", 32, true},
    {"uint", 32},
    {"long", 64, true},
    {"ulong", 64},
    {"float", 32, true, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP},
    {"double", 64, true, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP},
    {"half", 16, true, 11, -13, 16},
};

static const unsigned WIDTHS[] = {1, 2, 3, 4, 8, 16};

enum { EVERY_WIDTH = 48, MAX_ARGUMENTS = 3 }; // the first is a multiple of every width

static inline const char *width_suffix(unsigned width) {
    static const char *const SUFFIXES[] = {[1] = "", [2] = "2", [3] = "3", [4] = "4", [8] = "8", [16] = "16"};
    return SUFFIXES[width];
}

static inline const struct type *integer_type(int bits, bool is_signed) {
    return &TYPES[2 * __builtin_ctz(bits / 8) + !is_signed];
}

static inline number largest(const struct type *type) {
    if (type->precision) return ldexpl(1 - ldexpl(1, -type->precision), type->max_exponent);
    return ldexpl(1, type->bits - type->is_signed) - 1;
}

static inline number smallest(const struct type *type) {
    return type->precision ? -largest(type) : type->is_signed ? -largest(type) - 1 : 0;
}

// The distance between the reals of a type near x.
static inline number ulp_at(const struct type *type, number x) {
    int exponent = x == 0 ? type->min_exponent : ilogbl(x) + 1;
    return ldexpl(1, (exponent < type->min_exponent ? type->min_exponent : exponent) - type->precision);
}

// Rounds to a real type, which need not be one of C's, with rintl, truncl, ceill or floorl.
static inline number round_to(const struct type *type, number x, number (*direction)(number)) {
    if (!isfinite(x)) return x;
    number rounded = direction(x / ulp_at(type, x)) * ulp_at(type, x);
    if (fabsl(rounded) <= largest(type)) return rounded;
    bool goes_outward = direction(copysignl(0.75, x)) != 0;
    return copysignl(goes_outward ? INFINITY : largest(type), x);
}

static inline bool are_identical(number a, number b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static inline number from_bits(const struct type *type, uint64_t bits) {
    union {
        uint64_t bits;
        _Float16 half;
        float single;
        double full;
    } value = {bits};
    if (type->precision) return type->bits == 16 ? value.half : type->bits == 32 ? value.single : value.full;
    int unused = 64 - type->bits;
    return type->is_signed ? (number)((int64_t)(bits << unused) >> unused) : (number)(bits << unused >> unused);
}

static inline uint64_t to_bits(const struct type *type, number x) {
    if (!type->precision) return (uint64_t)(__int128)x & UINT64_MAX >> (64 - type->bits);
    uint64_t bits = 0;
    if (type->bits == 16)
        memcpy(&bits, &(_Float16){(float)x}, sizeof(_Float16));
    else if (type->bits == 32)
        memcpy(&bits, &(float){x}, sizeof(float));
    else
        memcpy(&bits, &(double){x}, sizeof(double));
    return bits;
}

// The same sequence in every run.
static inline uint64_t next_random(void) {
    static uint64_t state;
    return random_bits(&state);
}

static inline number random_between(number low, number high) { return low + (high - low) * ldexpl(next_random(), -64); }

// Any pattern of bits, but often one of few significant bits, or next to a power of two.
static inline number random_integer(const struct type *type) {
    unsigned shift = next_random() % type->bits;
    switch (next_random() % 4) {
    case 0: return from_bits(type, next_random());
    case 1: return from_bits(type, (int64_t)next_random() >> (63 - shift));
    case 2: return from_bits(type, ((uint64_t)1 << shift) + next_random() % 3 - 1);
    default: return from_bits(type, to_bits(type, largest(type)) + next_random() % 4 - 1);
    }
}

static inline number *make_numbers(size_t count) {
    number *numbers = calloc(count, sizeof *numbers);
    assert_non_null(numbers);
    return numbers;
}

struct evaluation {
    // Each is of x, y and z, and has the size of the result's type. A # in one stands for the width's suffix.
    const char *const *expressions;
    size_t expression_count;
    const struct type *result, *types[MAX_ARGUMENTS]; // null for an argument that there is not
    const number *inputs[MAX_ARGUMENTS];
    size_t count; // of numbers in each input: a multiple of the width
    unsigned width;
    const char *options;
    bool is_unrecorded;
};

static inline void print_with_width(FILE *source, const char *text, unsigned width) {
    for (; *text; text++) *text == '#' ? fputs(width_suffix(width), source) : fputc(*text, source);
}

static inline cl_kernel evaluation_kernel(const struct evaluation *job) {
    char *text;
    size_t length;
    FILE *source = open_memstream(&text, &length);
    const char *suffix = width_suffix(job->width);
    fputs("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", source);
    fprintf(source, "#define vload(i, p) (p)[i]\n#define vstore(value, i, p) (p)[i] = (value)\n");
    fprintf(source, "kernel void test(global %s *out", job->result->name);
    for (int i = 0; i < MAX_ARGUMENTS && job->types[i]; i++)
        fprintf(source, ", global %s *in%d", job->types[i]->name, i);
    fprintf(source, ") {\nsize_t i = get_global_id(0);\ntypedef %s%s T;\n", job->types[0]->name, suffix);
    for (int i = 0; i < MAX_ARGUMENTS && job->types[i]; i++)
        fprintf(source, "%s%s %c = vload%s(i, in%d);\n", job->types[i]->name, suffix, 'x' + i, suffix, i);
    for (size_t i = 0; i < job->expression_count; i++) {
        fprintf(source, "vstore%s(as_%s%s(", suffix, job->result->name, suffix);
        print_with_width(source, job->expressions[i], job->width);
        fprintf(source, "), i, out + %zu);\n", i * job->count);
    }
    fputs("}\n", source);
    fclose(source);
    cl_kernel kernel = kernel_from((job->is_unrecorded ? build_unrecorded : build_program)(text, job->options), "test");
    free(text);
    return kernel;
}

static inline cl_mem upload_numbers(const struct type *type, const number *numbers, size_t count) {
    size_t size = type->bits / 8;
    char *bytes = malloc(count * size);
    for (size_t i = 0; i < count; i++) memcpy(bytes + i * size, &(uint64_t){to_bits(type, numbers[i])}, size);
    cl_mem buffer = make_buffer(count * size, bytes);
    free(bytes);
    return buffer;
}

static inline number *download_numbers(const struct type *type, cl_mem buffer, size_t count) {
    size_t size = type->bits / 8;
    char *bytes = malloc(count * size);
    read_buffer(buffer, bytes, count * size);
    number *numbers = make_numbers(count);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * size, size);
        numbers[i] = from_bits(type, bits);
    }
    free(bytes);
    return numbers;
}

// Returns the results of one expression after those of another. The caller frees them.
static inline number *evaluate(const struct evaluation *job) {
    cl_kernel kernel = evaluation_kernel(job);
    size_t total = job->expression_count * job->count;
    cl_mem out = make_buffer(total * job->result->bits / 8, NULL);
    SET_ARG(kernel, 0, out);
    for (int i = 0; i < MAX_ARGUMENTS && job->types[i]; i++) {
        cl_mem in = upload_numbers(job->types[i], job->inputs[i], job->count);
        SET_ARG(kernel, 1 + i, in);
    }
    run_kernel(kernel, job->count / job->width, 0);
    return download_numbers(job->result, out, total);
}

static inline void print_case(const struct evaluation *job, size_t expression, size_t i, number got, number expected) {
    print_error("%s of %s%s:", job->expressions[expression], job->types[0]->name, width_suffix(job->width));
    for (int j = 0; j < MAX_ARGUMENTS && job->types[j]; j++)
        print_error(" %c = %La (%.20Lg),", 'x' + j, job->inputs[j][i], job->inputs[j][i]);
    print_error(" got %La (%.20Lg), expected %La (%.20Lg)\n", got, got, expected, expected);
}

static inline void expect_exactly(const struct evaluation *job, size_t expression, size_t i, const number *results,
                                  number expected) {
    number got = results[expression * job->count + i];
    if (are_identical(got, expected)) return;
    print_case(job, expression, i, got, expected);
    fail();
}
