// A kernel that faults ends CUDA for the whole process, so this test has a process of its own.
#include "support/runtime.h"

static void expect_cpu_goes_on(cl_mem on_host) {
    cl_device_id cpu;
    assert_ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL));
    if (context_devices[context_device_count - 1] != cpu) return; // WEFT_TEST_DEVICE left it out
    cl_command_queue on_cpu = make_queue_on(cpu, 0);
    assert_ok(final_status(launch_items(on_cpu, make_increment(on_host), 0, 1, NULL)));
    assert_int_equal(read_word(on_cpu, on_host, 0), 42);
}

static void a_fault_fails_events_with_a_message(void **state) {
    (void)state;
    if (!device_is_gpu()) skip();
    cl_mem on_host = make_buffer(sizeof(cl_uint), &(cl_uint){41}), on_gpu = make_counter();
    cl_kernel increment = make_increment(on_gpu);
    assert_ok(final_status(launch_items(queue, increment, 0, 1, NULL)));

    const size_t far_outside = (size_t)1 << 44;
    cl_event gate = make_gate();
    cl_event faulting = launch_items(queue, increment, far_outside, 1, gate);
    cl_event behind = launch_items(queue, increment, 0, 1, NULL);
    cl_event elsewhere = launch_items(make_queue(0), increment, 0, 1, behind);
    open_gate(gate);
    assert_true(final_status(faulting) < 0);
    assert_true(final_status(behind) < 0);
    assert_true(final_status(elsewhere) < 0);
    assert_string_not_equal(last_reason(), "");

    cl_uint word;
    assert_true(try_fill(queue, make_buffer(sizeof word, NULL), 0, sizeof word) < 0);
    assert_true(clEnqueueReadBuffer(queue, on_gpu, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL) < 0);
    expect_cpu_goes_on(on_host);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_fault_fails_events_with_a_message)};
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
