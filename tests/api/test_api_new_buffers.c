// Buffers on the CPU that nothing has written yet.
#include "api/checks.h"

// OpenCL leaves the content undefined, but there are applications that index with it.
static void a_small_buffer_starts_as_zeros(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    enum { COUNT = 256, ROUNDS = 16 };
    cl_kernel kernel = build_kernel("kernel void test(global int *p) { p[get_global_id(0)] += 1; }");
    cl_int ones[COUNT];
    for (size_t i = 0; i < COUNT; i++) ones[i] = 1;
    // Each buffer leaves its ones in the heap for the next.
    for (int round = 0; round < ROUNDS; round++) {
        cl_mem buffer = CREATE(clCreateBuffer, context, 0, sizeof ones, NULL);
        SET_ARG(kernel, 0, buffer);
        run_kernel(kernel, COUNT, 0);
        assert_buffer_holds(buffer, ones, sizeof ones);
        assert_ok(clReleaseMemObject(buffer));
    }
}

// If each write cost more than the one before, this would take many minutes.
static void a_million_scattered_writes_arrive(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    enum { COUNT = 1 << 20 };
    static cl_uint words[2 * COUNT];
    cl_mem buffer = make_buffer(sizeof words, NULL);
    for (cl_uint i = COUNT; i-- > 0;)
        assert_ok(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 2 * sizeof i * i, sizeof i, &i, 0, NULL, NULL));
    read_buffer(buffer, words, sizeof words);
    for (size_t i = 0; i < COUNT; i++) assert_int_equal(words[2 * i], i);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_buffer_starts_as_zeros),
        cmocka_unit_test(a_million_scattered_writes_arrive),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
