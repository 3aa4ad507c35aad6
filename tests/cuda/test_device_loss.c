// The GPU is lost with work of every kind in flight. That cannot be undone, so this is one test.
#include "cuda/double/control.h"
#include "support/runtime.h"

#include <semaphore.h>
#include <string.h>

enum { SIZE = 8 * MIB };

static struct {
    sem_t called;
    cl_int status;
} callback;

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *data) {
    (void)event, (void)data;
    callback.status = status;
    sem_post(&callback.called);
}

static void expect_pending_work_fails(cl_command_queue on_cpu, cl_mem on_gpu) {
    static char in[SIZE], out[SIZE];
    cl_command_queue out_of_order = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel increment = make_increment(on_gpu), on_other = make_increment(make_counter());
    char *pinned = make_pinned(SIZE);
    cl_event gate = make_gate();
    double_pause();
    cl_event launched = launch_items(queue, increment, 0, 1, NULL);
    cl_event pending[] = {
        launched,
        start_write(out_of_order, make_buffer(SIZE, NULL), in, SIZE),
        start_write(out_of_order, make_buffer(SIZE, NULL), pinned, SIZE),
        start_read(queue, on_gpu, out, SIZE),
        launch_items(on_cpu, on_other, 0, 1, launched),
        launch_items(out_of_order, make_increment(make_counter()), 0, 1, gate),
    };
    sem_init(&callback.called, false, 0);
    assert_ok(clSetEventCallback(launched, CL_COMPLETE, note_status, NULL));
    double_lose_device();

    sem_wait(&callback.called);
    assert_true(callback.status < 0);
    open_gate(gate);
    for (size_t i = 0; i < COUNT_OF(pending); i++) assert_true(final_status(pending[i]) < 0);
    clFinish(queue);
    clFinish(out_of_order);
}

static void the_cpu_outlives_the_gpu(void **state) {
    (void)state;
    cl_command_queue on_cpu = make_queue_on(context_devices[1], 0);
    cl_mem on_gpu = make_buffer(SIZE, NULL), never_read = make_buffer(SIZE, NULL), on_both = make_counter();
    assert_ok(try_fill(queue, on_gpu, 1, SIZE));
    assert_ok(try_fill(queue, never_read, 1, SIZE));
    assert_ok(clEnqueueMigrateMemObjects(queue, 1, &on_both, 0, 0, NULL, NULL));
    assert_ok(clFinish(queue));

    expect_pending_work_fails(make_queue_on(context_devices[1], 0), on_gpu);
    assert_true(try_fill(make_queue(0), make_counter(), 0, sizeof(cl_uint)) < 0);
    assert_contains(last_reason(), "ECC");

    cl_uint word;
    assert_true(clEnqueueReadBuffer(on_cpu, never_read, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL) < 0);
    assert_contains(last_reason(), "lost");

    launch_items(on_cpu, make_increment(on_both), 0, 1, NULL);
    assert_int_equal(read_word(on_cpu, on_both, 0), 1);
    assert_ok(try_fill(on_cpu, never_read, 2, SIZE));
    assert_int_equal(read_word(on_cpu, never_read, 0), 2);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_cpu_outlives_the_gpu)};
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
