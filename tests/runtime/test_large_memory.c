// Sizes beyond 32 bits, and the end of a device's memory.
#include "support/runtime.h"

static void expect_last_word_usable(cl_mem buffer, size_t size, cl_uint word) {
    size_t last = size / sizeof word - 1;
    assert_ok(final_status(launch_items(queue, make_increment(buffer), last, 1, NULL)));
    assert_int_equal(read_word(queue, buffer, last), word + 1);
}

static void the_largest_allocation_works(void **state) {
    (void)state;
    if (!device_is_gpu()) skip();
    size_t size = device_bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE), words = size / sizeof(cl_uint);
    assert_true(size > device_bytes(CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * 3);
    cl_mem buffer = make_buffer(size, NULL);
    assert_ok(try_fill(queue, buffer, 7, words * sizeof(cl_uint)));
    for (size_t i = 0; i < 64; i++) assert_int_equal(read_word(queue, buffer, words / 64 * i), 7);
    expect_last_word_usable(buffer, size, 7);
}

enum { SHARES = 8 };

// Starts to fill buffers of an eighth of the memory until one fails, and returns how many there are.
static size_t exhaust_memory(cl_mem buffers[SHARES + 1], size_t size) {
    for (size_t i = 0; i <= SHARES; i++) {
        cl_int error;
        buffers[i] = clCreateBuffer(context, 0, size, NULL, &error);
        assert_ok(error);
        error = try_fill(queue, buffers[i], i, KIB);
        if (!error) continue;
        assert_int_equal(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        assert_string_not_equal(last_reason(), "");
        return i + 1;
    }
    fail_msg("more memory was allocated than the device has");
    return 0;
}

static void the_context_works_after_memory_runs_out(void **state) {
    (void)state;
    size_t size = round_up(device_bytes(CL_DEVICE_GLOBAL_MEM_SIZE) / SHARES, MIB);
    cl_mem buffers[SHARES + 1];
    size_t count = exhaust_memory(buffers, size), refused = count - 1;
    assert_true(refused >= SHARES - 2);
    for (size_t i = 0; i < refused; i++) assert_int_equal(read_word(queue, buffers[i], 0), i);

    assert_ok(clReleaseMemObject(buffers[0]));
    const cl_uint word = 99;
    assert_ok(clEnqueueFillBuffer(queue, buffers[refused], &word, sizeof word, size - KIB, KIB, 0, NULL, NULL));
    expect_last_word_usable(buffers[refused], size, word);
    for (size_t i = 1; i < count; i++) assert_ok(clReleaseMemObject(buffers[i]));
}

enum { MAX_PATTERN = 128 };

static void expect_pattern_at(cl_mem buffer, size_t offset, const uint8_t *pattern, size_t pattern_size) {
    uint8_t bytes[MAX_PATTERN];
    assert_ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, sizeof bytes, bytes, 0, NULL, NULL));
    for (size_t i = 0; i < sizeof bytes; i++) assert_int_equal(bytes[i], pattern[i % pattern_size]);
}

// A GPU goes beyond 4 GiB too. On the CPU that would ask much of a small machine.
static void fills_reach_beyond_two_gibibytes(void **state) {
    (void)state;
    size_t size = (device_is_gpu() ? 4 : 2) * GIB + MIB, end = size - MAX_PATTERN;
    if (device_bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < size) skip();
    cl_mem buffer = make_buffer(size, NULL);
    const uint8_t guard = 0xee;
    assert_ok(clEnqueueFillBuffer(queue, buffer, &guard, 1, end, MAX_PATTERN, 0, NULL, NULL));
    for (size_t pattern_size = 1; pattern_size <= MAX_PATTERN; pattern_size *= 2) {
        uint8_t pattern[MAX_PATTERN];
        for (size_t i = 0; i < pattern_size; i++) pattern[i] = pattern_size + i;
        assert_ok(clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, 0, end, 0, NULL, NULL));
        for (size_t offset = 0; offset < end; offset += GIB / 4)
            expect_pattern_at(buffer, offset, pattern, pattern_size);
        expect_pattern_at(buffer, end - MAX_PATTERN, pattern, pattern_size);
        expect_pattern_at(buffer, end, &guard, 1);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_allocation_works),
        cmocka_unit_test(the_context_works_after_memory_runs_out),
        cmocka_unit_test(fills_reach_beyond_two_gibibytes),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
