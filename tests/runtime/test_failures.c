// Whoever waits for results that were not computed gets an error, once.
#include "support/command_buffer.h"

#define OUT_OF_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
#define SKIPPED CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST

static const cl_command_queue_properties ORDERS[] = {0, OUT_OF_ORDER};

static void break_gate(cl_event gate) { assert_ok(clSetUserEventStatus(gate, -1)); }

// After an event, unless that is null.
static cl_event start_fill(cl_command_queue on, cl_event after) {
    cl_event event;
    assert_ok(clEnqueueFillBuffer(on, make_counter(), "x", 1, 0, 1, after != NULL, after ? &after : NULL, &event));
    return owned_event(event);
}

static cl_event start_failure(cl_command_queue on) {
    cl_event gate = make_gate();
    break_gate(gate);
    return start_fill(on, gate);
}

static cl_event start_marker(cl_command_queue on) {
    cl_event event;
    assert_ok(clEnqueueMarkerWithWaitList(on, 0, NULL, &event));
    return owned_event(event);
}

static void expect_one_error(cl_command_queue on) {
    assert_refused(clFinish(on), CL_OUT_OF_RESOURCES, "failed");
    assert_ok(clFinish(on));
}

static void each_queue_of_a_chain_reports_its_skipped_command(void **state) {
    (void)state;
    cl_command_queue queues[] = {make_queue(0), make_queue(OUT_OF_ORDER), queue};
    cl_mem counter = make_counter();
    cl_kernel increment = make_increment(counter);
    cl_event gate = make_gate(), last = gate;
    for (size_t i = 0; i < COUNT_OF(queues); i++) last = launch_items(queues[i], increment, 0, 1, last);
    break_gate(gate);
    cl_uint word;
    assert_refused(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL),
                   CL_OUT_OF_RESOURCES, "an event that it waits for failed");
    assert_int_equal(read_word(queue, counter, 0), 0);
    expect_one_error(queues[0]);
    expect_one_error(queues[1]);
}

static void a_kernel_that_faults_is_reported_by_the_queue_that_waits_for_it(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    cl_kernel deep = build_kernel("int down(int n) { volatile int kept = n; return n ? down(n - 1) ^ kept : 0; }\n"
                                  "kernel void test(global int *out) { *out = down(100000000); }");
    cl_mem counter = make_counter();
    SET_ARG(deep, 0, counter);
    cl_event failed = launch_items(make_queue(0), deep, 0, 1, NULL);
    launch_items(queue, make_increment(counter), 0, 1, failed);
    assert_int_equal(final_status(failed), CL_OUT_OF_RESOURCES);
    expect_one_error(queue);
}

static void a_wait_for_a_later_command_reports_a_failure(void **state) {
    (void)state;
    start_failure(queue);
    cl_uint word;
    cl_event read = start_read(queue, make_counter(), &word, sizeof word);
    assert_refused(clWaitForEvents(1, &read), CL_OUT_OF_RESOURCES, "an earlier command");
    assert_ok(final_status(read));
    assert_ok(clFinish(queue));
}

static void a_marker_carries_a_failure_to_other_queues_once(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        cl_command_queue first = make_queue(ORDERS[i]), second = make_queue(ORDERS[i]);
        start_failure(first);
        start_fill(queue, start_fill(second, start_marker(first)));
        assert_refused(clFinish(queue), CL_OUT_OF_RESOURCES, "on another queue");
        start_fill(queue, start_marker(first));
        assert_ok(clFinish(queue));
        expect_one_error(second);
        expect_one_error(first);
    }
}

static void out_of_order_a_failure_reaches_only_what_comes_after_it(void **state) {
    (void)state;
    cl_command_queue unordered = make_queue(OUT_OF_ORDER);
    start_failure(unordered);
    assert_ok(final_status(start_fill(unordered, start_fill(unordered, NULL))));
    assert_ok(clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL));
    cl_event after = start_fill(unordered, NULL);
    assert_int_equal(clWaitForEvents(1, &after), CL_OUT_OF_RESOURCES);
    assert_ok(clFinish(unordered));
}

static void a_failure_that_was_waited_for_is_not_reported_again(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        cl_command_queue on = make_queue(ORDERS[i]);
        cl_event gate = make_gate(), events[] = {start_fill(on, gate), start_fill(on, gate), start_failure(on)};
        cl_event marker = start_marker(on);
        break_gate(gate);
        assert_int_equal(clWaitForEvents(COUNT_OF(events), events), SKIPPED);
        assert_ok(final_status(marker));
        assert_ok(clFinish(on));
    }
}

static void waiting_for_one_failure_hides_no_other(void **state) {
    (void)state;
    for (int others = 1; others < 20; others++) {
        for (int i = 0; i < others; i++) start_failure(queue);
        assert_int_equal(final_status(start_failure(queue)), SKIPPED);
        expect_one_error(queue);
    }
    cl_event failed = start_failure(queue);
    start_fill(queue, failed);
    assert_int_equal(final_status(failed), SKIPPED);
    expect_one_error(queue);
}

static void a_skipped_replay_is_reported(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        cl_command_queue on = make_queue(ORDERS[i]);
        cl_command_buffer_khr commands = begin_commands(on, 0);
        assert_ok(RECORD(FillBuffer, commands, make_counter(), "x", 1, 0, 1));
        finalize(commands);
        replay(on, commands, start_failure(queue));
        expect_one_error(on);
        assert_int_equal(final_status(replay(on, commands, start_failure(queue))), SKIPPED);
        assert_ok(clFinish(on));
        release_commands(commands);
        expect_one_error(queue);
    }
}

static void the_unmap_of_a_skipped_map_is_reported(void **state) {
    (void)state;
    cl_command_queue other = make_queue(0);
    cl_mem counter = make_counter();
    cl_event gate = make_gate();
    void *mapped = clEnqueueMapBuffer(other, counter, CL_FALSE, CL_MAP_WRITE, 0, 1, 1, &gate, NULL, NULL);
    assert_ok(clEnqueueUnmapMemObject(queue, counter, mapped, 0, NULL, NULL));
    break_gate(gate);
    expect_one_error(other);
    expect_one_error(queue);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_queue_of_a_chain_reports_its_skipped_command),
        cmocka_unit_test(a_kernel_that_faults_is_reported_by_the_queue_that_waits_for_it),
        cmocka_unit_test(a_wait_for_a_later_command_reports_a_failure),
        cmocka_unit_test(a_marker_carries_a_failure_to_other_queues_once),
        cmocka_unit_test(out_of_order_a_failure_reaches_only_what_comes_after_it),
        cmocka_unit_test(a_failure_that_was_waited_for_is_not_reported_again),
        cmocka_unit_test(waiting_for_one_failure_hides_no_other),
        cmocka_unit_test(a_skipped_replay_is_reported),
        cmocka_unit_test(the_unmap_of_a_skipped_map_is_reported),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
