// Two GPUs and the CPU in one context: data moves only when it is needed, and only the range that is.
#include "cuda/double/control.h"
#include "support/random.h"
#include "support/runtime.h"

#include <stdlib.h>

enum { WORDS = 1 << 18, SIZE = WORDS * sizeof(cl_uint), FIRST_GPU = 0, SECOND_GPU = 1, CPU = 2 };

static void expect_moved(size_t up, size_t down, size_t across) {
    struct double_counts counts = double_take_counts();
    assert_int_equal(counts.bytes[WORK_UPLOAD], up);
    assert_int_equal(counts.bytes[WORK_DOWNLOAD], down);
    assert_int_equal(counts.bytes[WORK_PEER_COPY], across);
}

// Every word is `word`, on that device alone.
static cl_mem make_buffer_on(int index, cl_uint word) {
    cl_mem buffer = make_buffer(SIZE, NULL);
    assert_ok(try_fill(queue_on(index), buffer, word, SIZE));
    clSVMFree(context, clSVMAlloc(context, 0, 1, 0)); // has the cards send their test pattern, which is not to count
    double_take_counts();
    return buffer;
}

static void increment_on(int index, cl_mem buffer, size_t words) {
    assert_ok(final_status(launch_items(queue_on(index), make_increment(buffer), 0, words, NULL)));
}

// Returns the first word of the buffer as a kernel sees it. That downloads one word from a GPU.
static cl_uint peek_on(int index, cl_mem buffer) {
    cl_command_queue on = queue_on(index);
    cl_mem seen = make_buffer(sizeof(cl_uint), NULL);
    assert_ok(try_fill(on, seen, 0, sizeof(cl_uint)));
    cl_kernel kernel = kernel_from(build_runtime_kernels(), "mix_words");
    SET_ARG(kernel, 0, seen);
    SET_ARG(kernel, 1, buffer);
    SET_ARG(kernel, 2, (cl_ulong){0});
    SET_ARG(kernel, 3, (cl_ulong){0});
    SET_ARG(kernel, 4, (cl_uint){0});
    launch_items(on, kernel, 0, 1, NULL);
    return read_word(on, seen, 0);
}

static void data_follows_its_writers(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(CPU, 0);
    increment_on(FIRST_GPU, buffer, WORDS);
    expect_moved(SIZE, 0, 0);
    increment_on(FIRST_GPU, buffer, WORDS);
    expect_moved(0, 0, 0);
    increment_on(SECOND_GPU, buffer, WORDS);
    expect_moved(0, 0, SIZE);
    increment_on(CPU, buffer, WORDS);
    expect_moved(0, SIZE, 0);
    assert_int_equal(read_word(queue_on(FIRST_GPU), buffer, WORDS - 1), 4);
    expect_moved(0, 0, 0);
}

static void data_that_is_only_read_stays_everywhere(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(FIRST_GPU, 7);
    for (int index = FIRST_GPU; index <= CPU; index++) assert_int_equal(peek_on(index, buffer), 7);
    expect_moved(0, SIZE + 2 * sizeof(cl_uint), SIZE);
    for (int index = FIRST_GPU; index <= CPU; index++) assert_int_equal(peek_on(index, buffer), 7);
    expect_moved(0, 2 * sizeof(cl_uint), 0);
}

static void a_read_only_buffer_moves_only_when_it_is_written(void **state) {
    (void)state;
    static cl_uint zeros[WORDS];
    for (cl_mem_properties has_address = CL_FALSE; has_address <= CL_TRUE; has_address++) {
        const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, has_address, 0};
        cl_mem buffer = clCreateBufferWithProperties(context, properties, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, SIZE,
                                                     zeros, NULL);
        for (int index = FIRST_GPU; index <= CPU; index++) peek_on(index, buffer);
        double_take_counts();
        for (int index = FIRST_GPU; index <= CPU; index++) assert_int_equal(peek_on(index, buffer), 0);
        expect_moved(0, 2 * sizeof(cl_uint), 0);
        increment_on(FIRST_GPU, buffer, WORDS);
        for (int index = FIRST_GPU; index <= CPU; index++) assert_int_equal(peek_on(index, buffer), 1);
        expect_moved(0, SIZE + 2 * sizeof(cl_uint), SIZE);
        assert_ok(clReleaseMemObject(buffer));
    }
}

static void only_a_changed_range_moves_again(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(FIRST_GPU, 7);
    peek_on(SECOND_GPU, buffer);
    double_take_counts();
    assert_ok(try_fill(queue_on(FIRST_GPU), buffer, 8, 100));
    assert_int_equal(peek_on(SECOND_GPU, buffer), 8);
    expect_moved(0, sizeof(cl_uint), 100);
}

static void sub_buffers_are_written_on_all_devices_at_once(void **state) {
    (void)state;
    cl_mem whole = make_buffer_on(CPU, 0);
    cl_kernel kernels[CPU + 1];
    cl_event done[CPU + 1];
    for (int index = FIRST_GPU; index <= CPU; index++)
        kernels[index] = make_increment(make_buffer_part(whole, index * SIZE / 4, SIZE / 4));
    double_pause();
    for (int index = FIRST_GPU; index <= CPU; index++)
        done[index] = launch_items(queue_on(index), kernels[index], 0, WORDS / 4, NULL);
    cl_int on_cpu = final_status(done[CPU]);
    double_resume();
    assert_ok(on_cpu);
    assert_ok(clWaitForEvents(COUNT_OF(done), done));
    expect_moved(SIZE / 2, 0, 0);

    static cl_uint words[WORDS];
    read_buffer(whole, words, SIZE);
    expect_moved(0, SIZE / 2, 0);
    for (size_t i = 0; i < WORDS; i++) assert_int_equal(words[i], i < WORDS / 4 * 3);
}

static void one_gpu_waits_for_another_by_itself(void **state) {
    (void)state;
    cl_kernel increment = make_increment(make_buffer_on(FIRST_GPU, 0));
    cl_command_queue first = queue_on(FIRST_GPU), second = queue_on(SECOND_GPU);
    double_pause();
    cl_event done = launch_items(second, increment, 0, WORDS, launch_items(first, increment, 0, WORDS, NULL));
    const struct held_work *held = double_held_work(3);
    double_resume();
    assert_ok(final_status(done));
    assert_int_equal(held[1].kind, WORK_PEER_COPY);
    assert_int_equal(held[2].gpu, SECOND_GPU);
    assert_int_equal(held[2].after, 3);
}

static void what_is_overwritten_does_not_move(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(FIRST_GPU, 1);
    assert_ok(try_fill(queue_on(SECOND_GPU), buffer, 2, SIZE));
    expect_moved(0, 0, 0);
    assert_ok(final_status(start_write(queue_on(FIRST_GPU), buffer, make_pinned(SIZE), SIZE)));
    expect_moved(SIZE, 0, 0);
}

static void map_and_unmap(cl_mem buffer, cl_map_flags flags, size_t size) {
    cl_int error;
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, KIB, size, 0, NULL, NULL, &error);
    assert_ok(error);
    assert_ok(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    increment_on(FIRST_GPU, buffer, WORDS);
}

static void a_map_moves_what_its_flags_need(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(FIRST_GPU, 1);
    map_and_unmap(buffer, CL_MAP_READ, 100);
    expect_moved(0, 100, 0);
    map_and_unmap(buffer, CL_MAP_WRITE, 200);
    expect_moved(200, 200, 0);
    map_and_unmap(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 300);
    expect_moved(300, 0, 0);
}

static void migrate(int index, cl_mem buffer, cl_mem_migration_flags flags) {
    cl_command_queue on = queue_on(index);
    assert_ok(clEnqueueMigrateMemObjects(on, 1, &buffer, flags, 0, NULL, NULL));
    assert_ok(clFinish(on));
}

static void of_scattered_ranges_exactly_the_missing_ones_move(void **state) {
    (void)state;
    enum { USED = 1 << 14, FILLS = 2000 };
    static cl_uint expected[USED], words[USED]; // one more than the device that wrote each last
    const cl_command_queue queues[] = {queue_on(FIRST_GPU), queue_on(SECOND_GPU), queue_on(CPU)};
    cl_mem buffer = make_buffer(sizeof words, NULL);
    uint64_t seed = 1;
    for (int i = 0; i < FILLS; i++) {
        size_t count = 1 + random_bits(&seed) % 16, first = random_bits(&seed) % (USED - count + 1);
        cl_uint word = 1 + random_bits(&seed) % COUNT_OF(queues);
        assert_ok(clEnqueueFillBuffer(queues[word - 1], buffer, &word, sizeof word, first * sizeof word,
                                      count * sizeof word, 0, NULL, NULL));
        assert_ok(clFinish(queues[word - 1]));
        while (count--) expected[first + count] = word;
    }
    size_t bytes[1 + COUNT_OF(queues)] = {0};
    for (size_t i = 0; i < USED; i++) bytes[expected[i]] += sizeof(cl_uint);
    double_take_counts();
    migrate(FIRST_GPU, buffer, 0);
    expect_moved(bytes[1 + CPU], 0, bytes[1 + SECOND_GPU]);
    migrate(FIRST_GPU, buffer, 0);
    expect_moved(0, 0, 0);
    read_buffer(buffer, words, sizeof words);
    for (size_t i = 0; i < USED; i++)
        if (expected[i]) assert_int_equal(words[i], expected[i]);
}

static void a_migration_moves_data_ahead_of_its_use(void **state) {
    (void)state;
    cl_mem buffer = make_buffer_on(FIRST_GPU, 1);
    migrate(SECOND_GPU, buffer, 0);
    expect_moved(0, 0, SIZE);
    increment_on(SECOND_GPU, buffer, WORDS);
    expect_moved(0, 0, 0);
    migrate(SECOND_GPU, buffer, CL_MIGRATE_MEM_OBJECT_HOST);
    expect_moved(0, SIZE, 0);
    migrate(FIRST_GPU, buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    increment_on(FIRST_GPU, buffer, WORDS);
    expect_moved(0, 0, 0);
}

int main(int argc, char **argv) {
    setenv("CUDA_DOUBLE_GPUS", "90,61", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_follows_its_writers),
        cmocka_unit_test(data_that_is_only_read_stays_everywhere),
        cmocka_unit_test(a_read_only_buffer_moves_only_when_it_is_written),
        cmocka_unit_test(only_a_changed_range_moves_again),
        cmocka_unit_test(sub_buffers_are_written_on_all_devices_at_once),
        cmocka_unit_test(one_gpu_waits_for_another_by_itself),
        cmocka_unit_test(what_is_overwritten_does_not_move),
        cmocka_unit_test(a_map_moves_what_its_flags_need),
        cmocka_unit_test(of_scattered_ranges_exactly_the_missing_ones_move),
        cmocka_unit_test(a_migration_moves_data_ahead_of_its_use),
    };
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
