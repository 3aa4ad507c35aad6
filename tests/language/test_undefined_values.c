// An unset variable, and a conversion that is out of range, may give any value. They have no other effect.
#include "language/language.h"

#include <stdio.h>

static const char PRELUDE[] = "typedef struct { int a; float b[3]; } pair;\n"
                              "pair half_set(int a) { pair p; p.a = a; return p; }\n"
                              "int no_return(int x) { if (x > 100) return 1; }\n"
                              "void leaves_alone(int *p, int x) { if (x > 100) *p = 1; }\n"
                              "kernel void test(global int *out) { int one = out[2], item = get_global_id(0);\n"
                              "local int tile[8]; local float cell;\n";

// Each sets `x`.
static const char *const UNDEFINED[] = {
    "int x = 1e10f;",
    "int x = convert_int(NAN);",
    "int x = convert_int4((float4)(1e20f)).z;",
    "float f = -3; uchar x = f;",
    "double d = 1e300; long x = d;",
    "float f = 1; for (int i = 0; i < 4; i++) f *= 1000; int x = f;",
    "int x;",
    "int x; if (one > 1) x = 3;",
    "bool x;",
    "float f; int x = f > 0;",
    "int4 v; v.x = one; int x = v.y;",
    "int4 v; v.xy = one; int x = any(v < 0);",
    "int x = as_int4((int3)one).w;",
    "int3 v = one; int x = v.hi.y;",
    "int3 v = one; v.hi.y = 2; int x = v.x;",
    "int a[8]; a[0] = one; int x = a[5];",
    "int a[8]; int x = a[one];",
    "int a[4000]; int x = a[one + item];",
    "int a[8]; for (int i = 0; i < 4; i++) a[i] = one; int x = 0; for (int i = 0; i < 8; i++) x += a[i];",
    "int x = 0; for (int i = 0; i < one; i++) { int a[2]; a[1] = i; x += a[0]; }",
    "pair p = half_set(one); int x = p.b[1];",
    "union { char c; int i; } u; u.c = 1; int x = u.i;",
    "int x = no_return(1);",
    "int x; leaves_alone(&x, 1);",
    "int x = tile[3];",
    "int x = cell;",
    "goto late; { int x = 1; late: if (x > one) out[1] = 1; } int x = 0;",
};

static void stores_after_a_test_of_one_happen(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(UNDEFINED); i++) {
        char source[1024];
        snprintf(source, sizeof source,
                 "%s%s\nif (x > one) out[1] = 1;\nswitch (x & 3) { case 1: out[1] = 2; break; case 2: out[3] = 2; }\n"
                 "out[4 + item] = (x | 7) %% 8 ? 7 : 0; }",
                 PRELUDE, UNDEFINED[i]);
        cl_int out[4 + 32] = {[2] = 1};
        run_in_place(build_kernel(source), out, sizeof out, 32, 32);
        for (size_t item = 0; item < 32; item++)
            if (out[4 + item] != 7) fail_msg("'%s' leaves %d", UNDEFINED[i], out[4 + item]);
    }
}

static void a_constant_out_of_range_saturates(void **state) {
    (void)state;
    assert_int_equal(result_of("kernel void test(global int *p) { int x = MAXFLOAT; *p = x; }", NULL), CL_INT_MAX);
    assert_int_equal(result_of("kernel void test(global int *p) { float x = -INFINITY; *p = x; }", NULL), CL_INT_MIN);
    assert_int_equal(result_of("kernel void test(global int *p) { *p = convert_uint2((float2)1e10f).y; }", NULL), -1);
}

static void zeros_that_are_stored_stay(void **state) {
    (void)state;
    const char *source = SOURCE(kernel void test(global int *p) {
        for (int turn = 0; turn < 2 + *p; turn++) {
            int a[40];
            for (int i = 0; i < 20; i++) a[i] = 0;
            a[*p + 1] += 5;
            p[1] += a[*p + 1] + a[*p + 2];
        }
    });
    cl_int words[2] = {0};
    run_in_place(build_kernel(source), words, sizeof words, 1, 1);
    assert_int_equal(words[1], 10);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stores_after_a_test_of_one_happen),
        cmocka_unit_test(a_constant_out_of_range_saturates),
        cmocka_unit_test(zeros_that_are_stored_stay),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
