// A process that runs for long does not grow.
#include "support/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 1000, ALLOWED_GROWTH = 4 * MIB };

static size_t resident_bytes(void) {
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * getpagesize();
}

// The first tenth of the batches may fill the driver's pools. A leak shows in both halves of the rest, whereas a
// variant that is compiled in the background takes its memory once, at any time.
static void expect_flat(void (*run_batch)(cl_kernel increment), size_t batches, cl_uint launches_per_batch) {
    cl_mem counter = make_counter();
    cl_kernel increment = make_increment(counter);
    size_t settled = 0, halfway = 0;
    for (size_t i = 0; i < batches; i++) {
        if (i == batches / 10) settled = resident_bytes();
        if (i == batches * 11 / 20) halfway = resident_bytes();
        run_batch(increment);
    }
    assert_int_equal(read_word(queue, counter, 0), batches * launches_per_batch);
    if (halfway > settled + ALLOWED_GROWTH / 2) assert_in_range(resident_bytes(), 0, halfway + ALLOWED_GROWTH / 2);
}

// It waits for one event only, never for the queue, so the driver has to retire commands as it goes.
static void launch_batch(cl_kernel increment) {
    cl_event middle = NULL;
    for (int i = 0; i < BATCH; i++)
        assert_ok(clEnqueueTask(queue, increment, 0, NULL, i == BATCH / 2 ? &middle : NULL));
    assert_ok(final_status(middle));
    assert_ok(clReleaseEvent(middle));
}

static void a_million_launches(void **state) {
    (void)state;
    expect_flat(launch_batch, 1000000 / BATCH, BATCH);
}

// A loop keeps the kernel off the caller's thread, which can then enqueue faster than the workers run.
static void a_million_launches_with_no_wait(void **state) {
    (void)state;
    enum { LAUNCHES = 1000000, MOST_GROWTH = LAUNCHES * 200 }; // a fraction of what they take all at once
    if (device_is_gpu()) skip();                               // CUDA paces those itself
    cl_mem counter = make_counter();
    cl_kernel count = build_kernel("kernel void test(global uint *n) { while (atomic_inc(n) % 256 != 255); }");
    SET_ARG(count, 0, counter);
    run_kernel(count, 1, 1);
    size_t before = resident_bytes();
    for (int i = 1; i < LAUNCHES; i++) assert_ok(clEnqueueTask(queue, count, 0, NULL, NULL));
    assert_in_range(resident_bytes(), 0, before + MOST_GROWTH);
    assert_int_equal(read_word(queue, counter, 0), 256 * LAUNCHES);
}

static void use_temporary_objects(cl_kernel increment) {
    cl_int error;
    cl_command_queue temporary_queue = clCreateCommandQueue(context, device, 0, &error);
    assert_ok(error);
    cl_mem temporary = clCreateBuffer(context, 0, 16 * KIB, NULL, &error);
    assert_ok(error);
    assert_ok(clEnqueueTask(temporary_queue, increment, 0, NULL, NULL));
    assert_ok(try_fill(temporary_queue, temporary, 1, 16 * KIB));
    assert_ok(clReleaseMemObject(temporary));
    assert_ok(clReleaseCommandQueue(temporary_queue));
}

static void temporary_buffers_and_queues(void **state) {
    (void)state;
    expect_flat(use_temporary_objects, 10000, 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_launches),
        cmocka_unit_test(a_million_launches_with_no_wait),
        cmocka_unit_test(temporary_buffers_and_queues),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
