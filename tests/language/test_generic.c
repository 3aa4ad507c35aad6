// Generic pointers, and the built-ins that tell where they lead.
#include "language/language.h"

// A digit for each pointer: 1 if it is global, 2 if local and 4 if private. Those in `table` are out of the compiler's
// sight.
static const char SPACES[] = SOURCE(
    typedef struct { int field; } record; global int variable; int kind(const void *p) {
        return ((const void *)to_global(p) == p) + 2 * ((const void *)to_local(p) == p) +
               4 * ((const void *)to_private(p) == p);
    } int kind_below(const void *p, int depth) {
        return depth ? kind_below(p, depth - 1) + kind(&depth) - 4 : kind(p);
    } kernel void test(global int *out, local int *argument, record by_value) {
        local int fixed[64];
        int id = get_global_id(0), small = 0, large[4096];
        const void *table[] = {out + id, fixed + 63, argument + 1, &small, large + 4095, &by_value, &variable};
        int seen = kind(out) * 100 + kind(fixed) * 10 + kind(&small), hidden = 0;
        barrier(get_fence(table[1]));
        for (int i = 0; i < 7; i++) hidden = 10 * hidden + DEPTH(table[i + out[id]]);
        out[id] = seen == 124 && !to_global((void *)NULL) ? hidden : -seen;
    });

static void check_spaces(const char *options) {
    cl_int out[64] = {0}, record = 0;
    cl_kernel kernel = kernel_from(build_program(SPACES, options), "test");
    assert_ok(clSetKernelArg(kernel, 1, 8, NULL));
    SET_ARG(kernel, 2, record);
    run_in_place(kernel, out, sizeof out, COUNT_OF(out), 32);
    for (size_t i = 0; i < COUNT_OF(out); i++) assert_int_equal(out[i], 1224441);
}

static void a_pointer_tells_its_address_space(void **state) {
    (void)state;
    check_spaces("-cl-std=CL3.0 -DDEPTH=kind");
}

static void it_does_so_in_a_recursive_function(void **state) {
    (void)state;
    check_spaces("-cl-std=CL2.0 -DDEPTH(p)=kind_below(p,id%3)");
}

// The first byte of local memory is not at null, and null stays null as a generic pointer.
static void a_local_pointer_may_be_null(void **state) {
    (void)state;
    cl_kernel kernel =
        kernel_from(build_program(SOURCE(kernel void test(global int *out, local int *argument) {
                                      local int *volatile pointer = out[get_global_id(0)] ? argument : NULL;
                                      int *volatile generic_pointer = pointer;
                                      out[get_global_id(0)] = (pointer != NULL) + 10 * (generic_pointer != NULL);
                                  }),
                                  "-cl-std=CL3.0"),
                    "test");
    cl_int out[] = {0, 1};
    assert_ok(clSetKernelArg(kernel, 1, 4, NULL));
    run_in_place(kernel, out, sizeof out, 2, 2);
    assert_int_equal(out[0], 0);
    assert_int_equal(out[1], 11);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pointer_tells_its_address_space),
        cmocka_unit_test(a_local_pointer_may_be_null),
        cmocka_unit_test(it_does_so_in_a_recursive_function),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
