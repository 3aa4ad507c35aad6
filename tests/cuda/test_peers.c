// Three GPUs, of which the first two corrupt what goes directly from one to the other, but not what goes back.
// FAULTY_WAY=return turns that round.
#include "cuda/double/control.h"
#include "support/sharing.h"

#include <stdlib.h>

enum { WORDS = 3 << 18, SIZE = WORDS * sizeof(cl_uint), THIRD = 2, ALREADY_ENABLED = 704 };

static void increment_on_each(const int *gpus, size_t count, size_t words) {
    cl_mem buffer = make_buffer(words * sizeof(cl_uint), NULL);
    assert_ok(try_fill(queue_on(gpus[0]), buffer, 0, words * sizeof(cl_uint)));
    cl_kernel increment = make_increment(buffer);
    cl_event done = NULL;
    for (size_t i = 0; i < count; i++) done = launch_items(queue_on(gpus[i]), increment, 0, words, done);
    assert_ok(final_status(done));
    expect_buffer(queue, buffer, count, words);
}

static int enable_access(int gpu, int peer) {
    void *other;
    CUDA(cuDevicePrimaryCtxRetain, &other, peer);
    use_card(gpu);
    return ((int (*)(void *, unsigned))cuda_address("cuCtxEnablePeerAccess"))(other, 0);
}

static void expect_right_moves(void) {
    increment_on_each((int[]){0, 1, 0}, 3, 1);
    double_take_counts();
    increment_on_each((int[]){0, 1, 0}, 3, WORDS);
    assert_int_equal(double_take_counts().bytes[WORK_PEER_COPY], 0);
}

static void without_memory_for_the_test_data_goes_through_the_host(void **state) {
    (void)state;
    cl_mem buffer = make_counter();
    for (int i = 1; i >= 0; i--) assert_ok(try_fill(queue_on(i), buffer, i, sizeof(cl_uint)));
    cl_kernel increment = make_increment(buffer);
    double_refuse_memory(true, false);
    cl_int status = final_status(launch_items(queue_on(1), increment, 0, 1, NULL));
    double_refuse_memory(false, false);
    assert_ok(status);
    assert_int_equal(read_word(queue, buffer, 0), 1);
    assert_int_equal(double_take_counts().bytes[WORK_PEER_COPY], 0);
}

static void a_faulty_pair_goes_through_the_host(void **state) {
    (void)state;
    expect_right_moves();
    // Weft has left direct access off, and does not use it when the application turns it on.
    assert_ok(enable_access(0, 1));
    assert_ok(enable_access(1, 0));
    expect_right_moves();
}

static void a_sound_pair_is_tested_once_and_then_copies_directly(void **state) {
    (void)state;
    int sound = getenv("FAULTY_WAY") ? 0 : 1;
    increment_on_each((int[]){sound, THIRD}, 2, 1);
    double_take_counts();
    increment_on_each((int[]){sound, THIRD, sound}, 3, WORDS);
    assert_int_equal(double_take_counts().bytes[WORK_PEER_COPY], 2 * SIZE);
    assert_int_equal(enable_access(sound, THIRD), ALREADY_ENABLED);
}

static void rectangles_arrive_intact(void **state) {
    (void)state;
    const size_t origin[3] = {0}, region[] = {KIB, SIZE / (2 * KIB), 1};
    for (int i = 0; i < 2; i++) {
        cl_mem from = make_buffer(SIZE, NULL), to = make_buffer(SIZE / 2, NULL);
        assert_ok(try_fill(queue_on(i), from, 7, SIZE));
        cl_command_queue other = queue_on(!i);
        assert_ok(clEnqueueCopyBufferRect(other, from, to, origin, origin, region, 2 * KIB, 0, KIB, 0, 0, NULL, NULL));
        expect_buffer(other, to, 7, WORDS / 2);
    }
}

static void device_allocations_arrive_intact(void **state) {
    (void)state;
    cl_uint *words[2];
    for (int i = 0; i < 2; i++)
        assert_non_null(words[i] = EXTENSION(clDeviceMemAllocINTEL)(context, context_devices[i], NULL, SIZE, 0, NULL));
    for (int i = 0; i < 2; i++) {
        assert_ok(EXTENSION(clEnqueueMemFillINTEL)(queue, words[i], &i, sizeof i, SIZE, 0, NULL, NULL));
        assert_ok(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, words[!i], words[i], SIZE, 0, NULL, NULL));
        use_card(!i);
        expect_cuda_words(LEGACY_STREAM, words[!i], i, WORDS);
    }
    for (int i = 0; i < 2; i++) assert_ok(EXTENSION(clMemBlockingFreeINTEL)(context, words[i]));
}

static void shared_memory_stays_intact(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(COARSE, SIZE);
    fill_shared(queue, words, 0, WORDS);
    assert_ok(clFinish(queue));
    cl_kernel increment = make_shared_increment(words);
    for (int i = 0; i < 3; i++) assert_ok(final_status(launch_items(queue_on(i % 2), increment, 0, WORDS, NULL)));
    expect_shared(queue, words, 3, WORDS);
    clSVMFree(context, words);
}

int main(int argc, char **argv) {
    setenv("CUDA_DOUBLE_GPUS", "90,90,90", true);
    setenv("CUDA_DOUBLE_CORRUPTS", getenv("FAULTY_WAY") ? "2" : "1", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_memory_for_the_test_data_goes_through_the_host),
        cmocka_unit_test(a_faulty_pair_goes_through_the_host),
        cmocka_unit_test(a_sound_pair_is_tested_once_and_then_copies_directly),
        cmocka_unit_test(rectangles_arrive_intact),
        cmocka_unit_test(device_allocations_arrive_intact),
        cmocka_unit_test(shared_memory_stays_intact),
    };
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
