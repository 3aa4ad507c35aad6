// Every overload of the families that Clang declares is one that the library has: a program that calls them all builds.
#include "builtins/evaluate.h"

#define ONE(n) (1u << (n))

enum {
    WIDE_REALS = ONE(FLOAT) | ONE(DOUBLE),
    REALS = WIDE_REALS | ONE(HALF),
    SIGNED = ONE(CHAR) | ONE(SHORT) | ONE(INT) | ONE(LONG),
    INTEGERS = SIGNED | SIGNED << 1,
    ALL_TYPES = INTEGERS | REALS,
    SHUFFLED = ONE(2) | ONE(4) | ONE(8) | ONE(16),
    VECTORS = SHUFFLED | ONE(3),
    ALL_WIDTHS = VECTORS | ONE(1),
    GEOMETRIC = ONE(1) | ONE(2) | ONE(3) | ONE(4),
};

// The arguments have the type under test, or its lanes':
//   x  the type itself      i, u  signed and unsigned integers of its size     p  a pointer to lanes
//   s  one lane             n     ints                                         px, pn, ph  pointers to x, n and half
// A # stands for the width's suffix. The pointers take each address space in turn.
static const struct family {
    unsigned types, widths;
    const char *arguments, *names;
} FAMILIES[] = {
    {REALS, ALL_WIDTHS, "x",
     "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 "
     "fabs "
     "floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
     "degrees radians sign isfinite isinf isnan isnormal signbit"},
    {REALS, ALL_WIDTHS, "x, x",
     "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder step isequal "
     "isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered"},
    {REALS, ALL_WIDTHS, "x, x, x", "fma mad mix smoothstep"},
    {REALS, ALL_WIDTHS, "x, s", "fmax fmin"},
    {REALS, ALL_WIDTHS, "s, x", "step"},
    {REALS, ALL_WIDTHS, "x, x, s", "mix"},
    {REALS, ALL_WIDTHS, "s, s, x", "smoothstep"},
    {REALS, ALL_WIDTHS, "x, n", "ldexp pown rootn"},
    {REALS, ALL_WIDTHS, "x, 1", "ldexp"},
    {REALS, ALL_WIDTHS, "u", "nan"},
    {REALS, ALL_WIDTHS, "x, px", "fract modf sincos"},
    {REALS, ALL_WIDTHS, "x, pn", "frexp lgamma_r"},
    {REALS, ALL_WIDTHS, "x, x, pn", "remquo"},
    {ONE(FLOAT), ALL_WIDTHS, "x",
     "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin half_sqrt "
     "half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip "
     "native_rsqrt native_sin native_sqrt native_tan"},
    {ONE(FLOAT), ALL_WIDTHS, "x, x", "half_divide half_powr native_divide native_powr"},
    {REALS, GEOMETRIC, "x", "length normalize"},
    {REALS, GEOMETRIC, "x, x", "dot distance"},
    {REALS, ONE(3) | ONE(4), "x, x", "cross"},
    {ONE(FLOAT), GEOMETRIC, "x", "fast_length fast_normalize"},
    {ONE(FLOAT), GEOMETRIC, "x, x", "fast_distance"},
    {INTEGERS, ALL_WIDTHS, "x", "abs clz popcount bit_reverse"},
    {INTEGERS, ALL_WIDTHS, "x, 1, 2", "bitfield_extract_signed bitfield_extract_unsigned"},
    {INTEGERS, ALL_WIDTHS, "x, x, 1, 2", "bitfield_insert"},
    {INTEGERS, ALL_WIDTHS, "x, x", "abs_diff add_sat hadd rhadd mul_hi rotate sub_sat"},
    {INTEGERS, ALL_WIDTHS, "x, x, x", "mad_hi mad_sat"},
    {ONE(LONG) - 1, ALL_WIDTHS, "x, u", "upsample"},
    {ONE(INT) | ONE(UINT), ALL_WIDTHS, "x, x", "mul24"},
    {ONE(INT) | ONE(UINT), ALL_WIDTHS, "x, x, x", "mad24"},
    {SIGNED, ALL_WIDTHS, "x", "any all"},
    {ALL_TYPES, ALL_WIDTHS, "x, x", "min max"},
    {ALL_TYPES, ALL_WIDTHS, "x, s", "min max"},
    {ALL_TYPES, ALL_WIDTHS, "x, x, x", "clamp bitselect"},
    {ALL_TYPES, ALL_WIDTHS, "x, s, s", "clamp"},
    {ALL_TYPES, ALL_WIDTHS, "x, x, i", "select"},
    {ALL_TYPES, ALL_WIDTHS, "x, x, u", "select"},
    {ALL_TYPES, SHUFFLED, "x, u", "shuffle"},
    {ALL_TYPES, SHUFFLED, "x, x, u", "shuffle2"},
    {ALL_TYPES, ALL_WIDTHS, "x",
     "convert_char# convert_uchar#_sat convert_short#_rte convert_ushort#_sat_rtz convert_int#_rtp "
     "convert_uint#_sat_rtn "
     "convert_long#_sat_rte convert_ulong#_rtz convert_float#_rtn convert_double#_rtp convert_half#_rtz"},
    {ALL_TYPES, VECTORS, "0, p", "vload#"},
    {ALL_TYPES, VECTORS, "0, (constant S *)0", "vload#"},
    {ALL_TYPES, VECTORS, "x, 0, p", "vstore#"},
    {ONE(FLOAT), ALL_WIDTHS, "0, ph", "vload_half#"},
    {ONE(FLOAT), VECTORS, "0, ph", "vloada_half#"},
    {ONE(FLOAT), VECTORS, "0, (constant half *)0", "vload_half# vloada_half#"},
    {WIDE_REALS, ALL_WIDTHS, "x, 0, ph",
     "vstore_half# vstore_half#_rte vstore_half#_rtz vstore_half#_rtp vstore_half#_rtn"},
    {WIDE_REALS, VECTORS, "x, 0, ph",
     "vstorea_half# vstorea_half#_rte vstorea_half#_rtz vstorea_half#_rtp vstorea_half#_rtn"},
    {ALL_TYPES, ALL_WIDTHS, "(local T *)0, (global T *)0, 1, 0", "async_work_group_copy"},
    {ALL_TYPES, ALL_WIDTHS, "(global T *)0, (local T *)0, 1, 0", "async_work_group_copy"},
    {ALL_TYPES, ALL_WIDTHS, "(local T *)0, (global T *)0, 1, 1, 0", "async_work_group_strided_copy"},
    {ALL_TYPES, ALL_WIDTHS, "(global T *)0, (local T *)0, 1, 1, 0", "async_work_group_strided_copy"},
    {ALL_TYPES, ALL_WIDTHS, "(global T *)0, 1", "prefetch"},
    {ONE(UINT), ONE(1), "x", "barrier mem_fence read_mem_fence write_mem_fence"},
};

static void print_calls(FILE *source, const struct family *family, unsigned width) {
    char *names = strdup(family->names);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, " "));) {
        fputs("(void)", source);
        print_with_width(source, name, width);
        fprintf(source, "(%s);\n", family->arguments);
    }
    free(names);
}

static void print_block(FILE *source, size_t t, unsigned width, const char *space, bool pointers_only) {
    const char *name = TYPES[t].name;
    const char *integers = integer_type(TYPES[t].bits, true)->name;
    const char *suffix = width_suffix(width);
    fprintf(source, "{ typedef %s S; typedef %s%s T; S s = 1; T x = 1;\n", name, name, suffix);
    fprintf(source, "%s%s i = 1; u%s%s u = 1; int%s n = 1;\n", integers, suffix, integers, suffix, suffix);
    fprintf(source, "%s S *p = 0; %s T *px = 0; %s int%s *pn = 0; %s half *ph = 0;\n", space, space, space, suffix,
            space);
    for (const struct family *family = FAMILIES; family < FAMILIES + COUNT_OF(FAMILIES); family++)
        if (family->types & ONE(t) && family->widths & ONE(width) && (!pointers_only || strchr(family->arguments, 'p')))
            print_calls(source, family, width);
    fputs("}\n", source);
}

static void build_all(const char *options) {
    static const char *const SPACES[] = {"private", "global", "local"};
    char *text;
    size_t length;
    FILE *source = open_memstream(&text, &length);
    fputs("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void test(void) {\n", source);
    for (size_t t = 0; t < TYPE_COUNT; t++)
        for (size_t w = 0; w < COUNT_OF(WIDTHS); w++)
            for (size_t s = 0; s < COUNT_OF(SPACES); s++) print_block(source, t, WIDTHS[w], SPACES[s], s > 0);
    fputs("}\n", source);
    fclose(source);
    assert_non_null(build_program(text, options));
    free(text);
}

static void with_named_address_spaces(void **state) {
    (void)state;
    build_all("-cl-std=CL1.2");
}

static void with_generic_pointers(void **state) {
    (void)state;
    build_all("-cl-std=CL2.0");
}

static void an_overload_that_the_library_lacks_is_an_error(void **state) {
    (void)state;
    static const char *SOURCES[] = {
        "__attribute__((overloadable)) int sin(int); kernel void test(global int *p) { *p = sin(*p); }",
        "__attribute__((overloadable)) int4 vload4(int); kernel void test(global int4 *p) { *p = vload4(1); }",
        "int f(int) __asm__(\"_Z3expf\"); kernel void test(global int *p) { *p = f(*p); }",
    };
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        cl_program program = clCreateProgramWithSource(context, 1, &SOURCES[i], NULL, NULL);
        assert_int_equal(clBuildProgram(program, 1, &device, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
        assert_ok(clReleaseProgram(program));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_named_address_spaces),
        cmocka_unit_test(with_generic_pointers),
        cmocka_unit_test(an_overload_that_the_library_lacks_is_an_error),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
