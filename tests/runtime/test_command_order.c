// What an application can observe of the order of commands.
#include "support/runtime.h"

#include <string.h>

// Scans from the last event to the first, so that one found complete was complete before the earlier ones were asked.
static bool all_complete_in_order(const cl_event *events, size_t count) {
    size_t complete = 0;
    for (size_t i = count; i-- > 0;) {
        cl_int status = status_of(events[i]);
        assert_true(status >= CL_COMPLETE);
        if (complete && status != CL_COMPLETE) fail_msg("command %zu has status %d after a later one ended", i, status);
        complete += status == CL_COMPLETE;
    }
    return complete == count;
}

// Long transfers and short kernels on separate buffers, which the runtime is free to overlap.
static void status_keeps_order_on_an_in_order_queue(void **state) {
    (void)state;
    enum { ROUNDS = 8, SIZE = 4 * MIB };
    static char pageable[SIZE];
    char *pinned = make_pinned(SIZE);
    cl_mem in = make_buffer(SIZE, NULL), out = make_buffer(SIZE, pageable), counter = make_counter();
    cl_kernel increment = make_increment(counter);
    cl_event events[4 * ROUNDS], *next = events;
    for (int round = 0; round < ROUNDS; round++) {
        *next++ = start_write(queue, in, round % 2 ? pinned : pageable, SIZE);
        *next++ = launch_items(queue, increment, 0, 1, NULL);
        *next++ = start_read(queue, out, round % 2 ? pageable : pinned, SIZE);
        *next++ = launch_items(queue, increment, 0, 1, NULL);
        all_complete_in_order(events, next - events);
    }
    assert_ok(clFlush(queue));
    while (!all_complete_in_order(events, COUNT_OF(events))) continue;
    assert_int_equal(read_word(queue, counter, 0), 2 * ROUNDS);
}

static void a_blocking_command_ends_after_all_before_it(void **state) {
    (void)state;
    enum { SIZE = 16 * MIB };
    static char content[SIZE];
    cl_mem large = make_buffer(SIZE, NULL), counter = make_counter();
    assert_ok(try_fill(queue, large, 0x01010101, SIZE));
    memset(content, 0, SIZE);
    start_read(queue, large, content, SIZE);
    read_word(queue, counter, 0);
    assert_int_equal(content[SIZE - 1], 1);
    assert_null(memchr(content, 0, SIZE));
}

// The gate guards host memory that the runtime has no way to know about.
static void an_in_order_queue_inherits_a_wait(void **state) {
    (void)state;
    cl_mem buffer = make_counter();
    cl_event gate = make_gate();
    cl_uint late = 1;
    launch_items(queue, make_increment(make_counter()), 0, 1, gate);
    start_write(queue, buffer, &late, sizeof late);
    assert_ok(clFlush(queue));
    assert_ok(try_fill(make_queue(0), make_counter(), 0, sizeof(cl_uint)));
    late = 2;
    open_gate(gate);
    assert_int_equal(read_word(queue, buffer, 0), 2);
}

static void expect_only_dependants_stall(cl_command_queue stalled, cl_command_queue flowing) {
    cl_mem held = make_counter(), free_running = make_counter();
    cl_kernel on_held = make_increment(held), on_free = make_increment(free_running);
    cl_event gate = make_gate();
    cl_event first = launch_items(stalled, on_held, 0, 1, gate);
    cl_event second = launch_items(stalled, on_held, 0, 1, first);
    assert_ok(clFlush(stalled));
    // Enough to come round to any stream or thread that the held commands could be blocking.
    for (int i = 0; i < 100; i++) assert_ok(final_status(launch_items(flowing, on_free, 0, 1, NULL)));
    assert_int_equal(read_word(flowing, free_running, 0), 100);
    assert_true(status_of(first) > CL_RUNNING);
    assert_true(status_of(second) > CL_RUNNING);
    open_gate(gate);
    assert_ok(final_status(second));
    assert_int_equal(read_word(flowing, held, 0), 2);
}

static void a_user_event_does_not_stall_an_out_of_order_queue(void **state) {
    (void)state;
    cl_command_queue shared = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    expect_only_dependants_stall(shared, shared);
}

static void a_user_event_does_not_stall_another_queue(void **state) {
    (void)state;
    expect_only_dependants_stall(make_queue(0), queue);
}

enum { CHAIN_LENGTH = 100000 };

// Kernels and markers that each wait for the one before. Half of them add one to the counter. Returns the last.
static cl_event enqueue_chain(cl_command_queue on, cl_mem counter, cl_event gate) {
    cl_kernel increment = make_increment(counter);
    cl_event previous = gate, next;
    assert_ok(clRetainEvent(gate));
    for (int i = 0; i < CHAIN_LENGTH; i++) {
        assert_ok(i % 2 ? clEnqueueMarkerWithWaitList(on, 1, &previous, &next)
                        : clEnqueueTask(on, increment, 1, &previous, &next));
        assert_ok(clReleaseEvent(previous));
        previous = next;
    }
    return owned_event(previous);
}

static void expect_chain_runs(cl_command_queue on) {
    cl_mem counter = make_counter();
    cl_event gate = make_gate(), last = enqueue_chain(on, counter, gate);
    assert_true(status_of(last) > CL_RUNNING);
    open_gate(gate);
    assert_ok(final_status(last));
    assert_int_equal(read_word(queue, counter, 0), CHAIN_LENGTH / 2);
}

static void a_long_chain_runs_in_order(void **state) {
    (void)state;
    expect_chain_runs(queue);
}

static void a_long_chain_runs_out_of_order(void **state) {
    (void)state;
    expect_chain_runs(make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

static void a_long_chain_fails_with_its_user_event(void **state) {
    (void)state;
    cl_mem counter = make_counter();
    cl_event gate = make_gate(), last = enqueue_chain(make_queue(0), counter, gate);
    assert_ok(clSetUserEventStatus(gate, -1));
    assert_true(final_status(last) < 0);
    assert_int_equal(read_word(queue, counter, 0), 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(status_keeps_order_on_an_in_order_queue),
        cmocka_unit_test(a_blocking_command_ends_after_all_before_it),
        cmocka_unit_test(an_in_order_queue_inherits_a_wait),
        cmocka_unit_test(a_user_event_does_not_stall_an_out_of_order_queue),
        cmocka_unit_test(a_user_event_does_not_stall_another_queue),
        cmocka_unit_test(a_long_chain_runs_in_order),
        cmocka_unit_test(a_long_chain_runs_out_of_order),
        cmocka_unit_test(a_long_chain_fails_with_its_user_event),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
