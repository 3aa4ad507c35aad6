// A range with non-uniform work-groups runs as several launches, which have to look like one command.
#include "support/runtime.h"

static void pieces_cover_the_range_once_under_one_event(void **state) {
    (void)state;
    enum { WIDTH = 37, HEIGHT = 5, DEPTH = 7, COUNT = WIDTH * HEIGHT * DEPTH };
    const char *source = "kernel void increment(global uint *words) { words[get_global_linear_id()]++; }";
    cl_kernel kernel = kernel_from(build_program(source, "-cl-std=CL3.0"), "increment");
    cl_uint words[COUNT + 1] = {0};
    cl_mem buffer = make_buffer(sizeof words, words);
    SET_ARG(kernel, 0, buffer);

    cl_event event;
    assert_ok(clEnqueueNDRangeKernel(make_queue(CL_QUEUE_PROFILING_ENABLE), kernel, 3, NULL,
                                     (size_t[]){WIDTH, HEIGHT, DEPTH}, (size_t[]){16, 2, 3}, 0, NULL, &event));
    assert_int_equal(final_status(owned_event(event)), CL_COMPLETE);
    read_buffer(buffer, words, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++) assert_int_equal(words[i], i < COUNT);

    cl_ulong start, end;
    assert_ok(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    assert_ok(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    assert_true(start <= end);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_cover_the_range_once_under_one_event)};
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
