// C++ programs release their objects from static destructors, which may run after any exit handler of the driver's.
#include "support/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LAUNCHES = 100 };

static struct survivor {
    cl_context context;
    cl_command_queue queue;
    cl_mem counter;
    cl_kernel increment;
    cl_event last;
    bool is_gpu;
} survivors[MAX_DEVICES];
static size_t survivor_count;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "in an exit handler, %s failed\n", what);
    _exit(EXIT_FAILURE);
}

// Zero if it fails.
static cl_uint count_launches(const struct survivor *left) {
    cl_uint count = 0;
    if (!clEnqueueTask(left->queue, left->increment, 0, NULL, NULL))
        clEnqueueReadBuffer(left->queue, left->counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL);
    return count;
}

static void use_and_release(void) {
    for (const struct survivor *left = survivors; left < survivors + survivor_count; left++) {
        // CUDA may have shut down by now, so work on a GPU may fail, but it has to end.
        bool counted = count_launches(left) == LAUNCHES + 1;
        require(counted || left->is_gpu, "a launch");
        require(!clReleaseContext(left->context), "releasing the context");
        require(!clReleaseEvent(left->last), "releasing the event");
        require(!clReleaseCommandQueue(left->queue), "releasing the queue");
        require(!clReleaseKernel(left->increment), "releasing the kernel");
        require(!clReleaseMemObject(left->counter), "releasing the buffer");
    }
}

static void objects_outlive_main(void **state) {
    (void)state;
    struct survivor left = {context, queue, make_counter(), .is_gpu = device_is_gpu()};
    left.increment = make_increment(left.counter);
    for (int i = 0; i < LAUNCHES; i++) left.last = launch_items(queue, left.increment, 0, 1, NULL);
    assert_ok(clRetainContext(left.context));
    assert_ok(clRetainCommandQueue(left.queue));
    assert_ok(clRetainMemObject(left.counter));
    assert_ok(clRetainKernel(left.increment));
    assert_ok(clRetainEvent(left.last));
    survivors[survivor_count++] = left;
}

int main(int argc, char **argv) {
    // Before the driver is loaded, so that it runs last.
    if (atexit(use_and_release)) return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {cmocka_unit_test(objects_outlive_main)};
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
