// Integer division: exact where it is defined, and harmless where it is not.
#include "language/language.h"

#include <stdio.h>

static const char DIVIDE[] = SOURCE(kernel void test(global long *rows) {
    global long *row = rows + 5 * get_global_id(0);
    TYPE dividend = (SCALAR)row[0], divisor = (SCALAR)row[1];
    row[2] = (dividend / divisor) PART;
    row[3] = (dividend % divisor) PART;
    row[4] = (divisor)PART == 0; // a compiler that takes a division as proof of its divisor gets this wrong
});

struct row {
    cl_long dividend, divisor, quotient, remainder, is_zero;
};

struct type {
    const char *name;
    unsigned bits;
    bool is_signed;
};

static __int128 as_type(const struct type *type, cl_long value) {
    unsigned unused = 64 - type->bits;
    cl_ulong high = (cl_ulong)value << unused;
    return type->is_signed ? (__int128)((cl_long)high >> unused) : (__int128)(high >> unused);
}

static void check_row(const struct type *type, const struct row *row) {
    __int128 dividend = as_type(type, row->dividend), divisor = as_type(type, row->divisor);
    assert_int_equal(row->is_zero, divisor == 0);
    if (!divisor || as_type(type, (cl_long)(dividend / divisor)) != dividend / divisor) return;
    assert_int_equal(row->quotient, (cl_long)(dividend / divisor));
    assert_int_equal(row->remainder, (cl_long)(dividend % divisor));
}

static void divide_all_pairs(const struct type *type, bool as_vector) {
    cl_long least = (cl_long)((cl_ulong)1 << (type->bits - 1));
    const cl_long values[] = {0, 1, -1, 2, -2, 7, -100, least, (cl_long)((cl_ulong)least - 1)};
    enum { COUNT = COUNT_OF(values) };
    struct row rows[COUNT * COUNT];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (struct row){values[i / COUNT], values[i % COUNT], .is_zero = -1};
    char options[96];
    snprintf(options, sizeof options, "-DSCALAR=%s -DTYPE=%s%s -DPART=%s", type->name, type->name, as_vector ? "3" : "",
             as_vector ? ".z" : "");
    run_in_place(kernel_from(build_program(DIVIDE, options), "test"), rows, sizeof rows, COUNT_OF(rows), 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) check_row(type, &rows[i]);
}

static void every_type_at_its_edges(void **state) {
    (void)state;
    static const struct type TYPES[] = {
        {"char", 8, true}, {"uchar", 8}, {"short", 16, true}, {"ushort", 16},
        {"int", 32, true}, {"uint", 32}, {"long", 64, true},  {"ulong", 64},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        divide_all_pairs(&TYPES[i], false);
        divide_all_pairs(&TYPES[i], true);
    }
}

static void a_divisor_known_to_be_zero_deletes_nothing(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(
        int divide(int a, int b) { return a / b; } kernel void test(global int *out) {
            int uninitialised;
            out[1] = divide(out[0], 0);
            out[2] = divide(INT_MIN, -1) + out[0] % uninitialised;
            out[0] = 9;
        }));
    cl_int out[3] = {5};
    run_in_place(kernel, out, sizeof out, 1, 1);
    assert_int_equal(out[0], 9);
}

static void a_constant_divided_by_zero_has_some_value(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void test(global int *out) {
        const int zero = 0;
        out[0] = (17u / 0 & 0) + 38;
        out[1] = (17 % zero | -1) + 40;
        out[2] = (INT_MIN / -1 & 0) + 40;
        out[3] = ((int2)(82, 1) / (int2)(2, 0)).x;
        out[4] = (1 / as_int(0.0f) & 0) + 42;
    }));
    cl_int out[5] = {0};
    run_in_place(kernel, out, sizeof out, 1, 1);
    for (int i = 0; i < 5; i++) assert_int_equal(out[i], 38 + i);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_at_its_edges),
        cmocka_unit_test(a_divisor_known_to_be_zero_deletes_nothing),
        cmocka_unit_test(a_constant_divided_by_zero_has_some_value),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
