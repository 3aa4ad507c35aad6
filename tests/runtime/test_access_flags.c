// Kernels that go against a buffer's flags, with each device alone and then with all in one context.
#include "support/command_buffer.h"

enum { WORDS = 1 << 16, SIZE = WORDS * sizeof(cl_uint) };

static cl_mem make_zeros(cl_mem_flags flags) {
    static cl_uint zeros[WORDS];
    return make_flagged_buffer(flags | CL_MEM_COPY_HOST_PTR, SIZE, zeros);
}

static void expect_everywhere(cl_mem buffer, size_t index, cl_uint word) {
    for (cl_uint i = 0; i < context_device_count; i++) {
        cl_command_queue on = queue_on(i);
        cl_mem copy = make_counter();
        assert_ok(clEnqueueCopyBuffer(on, buffer, copy, index * sizeof word, 0, sizeof word, 0, NULL, NULL));
        assert_int_equal(read_word(on, copy, 0), word);
    }
}

static void buffers_and_sub_buffers_are_read_and_written(void **state) {
    (void)state;
    static const cl_mem_flags FLAGS[] = {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
                                         CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR};
    cl_kernel increment = make_increment(NULL);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        cl_mem whole = make_zeros(FLAGS[i]), parts[] = {whole, make_buffer_part(whole, SIZE / 2, SIZE / 2)};
        for (cl_uint turn = 0; turn < 2 * context_device_count; turn++) {
            SET_ARG(increment, 0, parts[turn % 2]);
            assert_ok(final_status(launch_items(queue_on(turn / 2), increment, 0, WORDS >> turn % 2, NULL)));
            expect_everywhere(whole, WORDS - 1, turn + 1);
        }
    }
}

static void a_replay_writes_a_read_only_buffer(void **state) {
    (void)state;
    cl_mem buffer = make_zeros(CL_MEM_READ_ONLY);
    cl_kernel increment = make_increment(buffer);
    cl_command_buffer_khr commands = begin_commands(queue, 0);
    record_items(commands, increment, 1, 0);
    record_items(commands, increment, 1, 0);
    finalize(commands);
    assert_ok(final_status(replay(queue, commands, NULL)));
    release_commands(commands);
    expect_everywhere(buffer, 0, 2);
}

// The transfer is large enough to run beside a kernel with which it has no hazard.
static void a_read_waits_for_stores_to_a_read_only_buffer(void **state) {
    (void)state;
    cl_mem buffer = make_zeros(CL_MEM_READ_ONLY);
    cl_kernel increment = make_increment(buffer);
    cl_uint *words = make_pinned(SIZE);
    for (cl_uint turn = 1; turn <= 20; turn++) {
        launch_items(queue, increment, 0, WORDS, NULL);
        read_buffer(buffer, words, SIZE);
        assert_int_equal(words[WORDS - 1], turn);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_and_sub_buffers_are_read_and_written),
        cmocka_unit_test(a_replay_writes_a_read_only_buffer),
        cmocka_unit_test(a_read_waits_for_stores_to_a_read_only_buffer),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv) || RUN_ON_ALL_DEVICES(tests, argc, argv);
}
