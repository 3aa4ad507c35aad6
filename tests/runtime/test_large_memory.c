// Sizes beyond 32 bits, and the end of a device's memory.
#include "support/svm.h"

#include <semaphore.h>
#include <unistd.h>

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

static size_t share_size(void) { return round_up(device_bytes(CL_DEVICE_GLOBAL_MEM_SIZE) / SHARES, MIB); }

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
    size_t size = share_size();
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

// ---- Temporaries, which are released while their commands are pending ----

static cl_int use_buffer_after(cl_event gate) {
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, 0, share_size(), NULL, &error);
    if (error) return error;
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, KIB}, NULL);
    clReleaseMemObject(buffer);
    error = clEnqueueFillBuffer(queue, part, "x", 1, 0, KIB, gate != NULL, gate ? &gate : NULL, NULL);
    clReleaseMemObject(part);
    return error;
}

static cl_int use_buffer(void) { return use_buffer_after(NULL); }

static cl_int use_image(void) {
    enum { WIDTH = 32768 };
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, min_size(share_size() / sizeof(cl_uint4[WIDTH]), WIDTH)};
    cl_int error;
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}, &shape, NULL, &error);
    if (error) return error;
    error = clEnqueueFillImage(queue, image, (cl_uint[4]){1}, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0, NULL, NULL);
    clReleaseMemObject(image);
    return error;
}

static cl_int use_shared_memory(void) {
    cl_uint *words = allocate_shared(COARSE, share_size());
    fill_shared(queue, words, 1, 1);
    clSVMFree(context, words);
    return CL_SUCCESS;
}

static cl_int use_shared_memory_until_a_command(void) {
    void *memory = allocate_shared(COARSE, share_size());
    return clEnqueueSVMFree(queue, 1, &memory, NULL, NULL, 0, NULL, NULL);
}

static void CL_CALLBACK nap(void *unused) {
    (void)unused;
    usleep(50000);
}

// Lets the host get ahead of the CPU. A GPU is behind by itself.
static void delay_queue(void) {
    if (!device_is_gpu()) assert_ok(clEnqueueNativeKernel(queue, nap, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
}

static void an_allocation_waits_for_temporaries(void **state) {
    (void)state;
    static cl_int (*const USES[])(void) = {use_buffer, use_image, use_shared_memory, use_shared_memory_until_a_command};
    for (size_t kind = 0; kind < COUNT_OF(USES); kind++) {
        delay_queue();
        for (int i = 0; i < 2 * SHARES; i++) assert_ok(USES[kind]());
        assert_ok(clFinish(queue));
    }
}

static void temporaries_behind_a_user_event_are_not_waited_for(void **state) {
    (void)state;
    cl_event gate = make_gate();
    cl_int error = use_buffer_after(gate);
    for (int i = 0; i < SHARES && !error; i++) error = use_buffer();
    open_gate(gate);
    assert_int_equal(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_ok(use_buffer());
    assert_ok(clFinish(queue));
}

static sem_t signal_to_go;
static cl_int outcome;

static void CL_CALLBACK wait_for_the_host(void *unused) {
    (void)unused;
    sem_wait(&signal_to_go);
}

static void nothing_is_waited_for_while_nothing_has_been_released(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    sem_init(&signal_to_go, 0, 0);
    assert_ok(clEnqueueNativeKernel(queue, wait_for_the_host, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    cl_int error = CL_SUCCESS;
    for (int i = 0; i <= SHARES && !error; i++)
        error = clEnqueueFillBuffer(queue, make_buffer(share_size(), NULL), "x", 1, 0, 1, 0, NULL, NULL);
    sem_post(&signal_to_go);
    assert_int_equal(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_ok(clFinish(queue));
}

static void CL_CALLBACK use_many(void *unused) {
    (void)unused;
    outcome = CL_SUCCESS;
    for (int i = 0; i < 2 * SHARES && !outcome; i++) outcome = use_buffer();
    sem_post(&signal_to_go);
}

static void CL_CALLBACK use_many_on_event(cl_event event, cl_int status, void *data) {
    (void)event, (void)status;
    use_many(data);
}

static void CL_CALLBACK use_many_on_destruction(cl_mem memory, void *data) {
    (void)memory;
    use_many(data);
}

static cl_int await_outcome(void) {
    sem_wait(&signal_to_go);
    assert_ok(clFinish(queue));
    return outcome;
}

// The last two run within a command that the temporaries come after.
static void a_callback_waits_only_if_the_queue_can_move(void **state) {
    (void)state;
    sem_init(&signal_to_go, 0, 0);
    cl_event gate = make_gate();
    assert_ok(clSetEventCallback(gate, CL_COMPLETE, use_many_on_event, NULL));
    delay_queue();
    open_gate(gate);
    assert_ok(await_outcome());

    gate = make_gate();
    cl_mem buffer = clCreateBuffer(context, 0, 1, NULL, NULL);
    assert_ok(clSetMemObjectDestructorCallback(buffer, use_many_on_destruction, NULL));
    assert_ok(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 1, 1, &gate, NULL));
    assert_ok(clReleaseMemObject(buffer));
    open_gate(gate);
    assert_int_equal(await_outcome(), CL_MEM_OBJECT_ALLOCATION_FAILURE);

    if (device_is_gpu()) return;
    assert_ok(clEnqueueNativeKernel(queue, use_many, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    assert_int_equal(await_outcome(), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

// ---- Fills ----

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
        cmocka_unit_test(an_allocation_waits_for_temporaries),
        cmocka_unit_test(temporaries_behind_a_user_event_are_not_waited_for),
        cmocka_unit_test(nothing_is_waited_for_while_nothing_has_been_released),
        cmocka_unit_test(a_callback_waits_only_if_the_queue_can_move),
        cmocka_unit_test(fills_reach_beyond_two_gibibytes),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
