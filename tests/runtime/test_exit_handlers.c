// C++ programs save their results and release their objects from static destructors, which are older than any exit
// handler of the driver's or of CUDA's.
#include "support/runtime.h"

#include <semaphore.h>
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
} survivors[MAX_DEVICES];
static size_t survivor_count;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "in an exit handler, %s failed\n", what);
    _exit(EXIT_FAILURE);
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore) {
    (void)event, (void)status;
    sem_post(semaphore);
}

// Nothing but the driver's own threads can notice that the launch has ended.
static void launch_and_expect(const struct survivor *left, cl_kernel kernel, cl_uint expected) {
    static sem_t ended;
    sem_init(&ended, false, 0);
    cl_event event;
    require(!clEnqueueTask(left->queue, kernel, 0, NULL, &event), "a launch");
    require(!clSetEventCallback(event, CL_COMPLETE, post, &ended) && !sem_wait(&ended), "a callback");
    require(!clReleaseEvent(event), "releasing an event");
    cl_uint count = 0;
    clEnqueueReadBuffer(left->queue, left->counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL);
    require(count == expected, "a read");
}

static void build_and_expect(const struct survivor *left, cl_uint expected) {
    const char *source = "kernel void increment(global uint *words) { words[get_global_id(0)]++; }";
    cl_program program = clCreateProgramWithSource(left->context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "a build");
    cl_kernel kernel = clCreateKernel(program, "increment", NULL);
    require(!clSetKernelArg(kernel, 0, sizeof(cl_mem), &left->counter), "setting an argument");
    launch_and_expect(left, kernel, expected);
    require(!clReleaseKernel(kernel) && !clReleaseProgram(program), "releasing a program");
}

static void use(void) {
    for (const struct survivor *left = survivors; left < survivors + survivor_count; left++) {
        launch_and_expect(left, left->increment, LAUNCHES + 1);
        build_and_expect(left, LAUNCHES + 2);
    }
}

static void use_and_release(int status, void *unused) {
    (void)status, (void)unused;
    for (const struct survivor *left = survivors; left < survivors + survivor_count; left++) {
        build_and_expect(left, LAUNCHES + 3);
        require(!clReleaseContext(left->context), "releasing the context");
        require(!clReleaseEvent(left->last), "releasing the event");
        require(!clReleaseCommandQueue(left->queue), "releasing the queue");
        require(!clReleaseKernel(left->increment), "releasing the kernel");
        require(!clReleaseMemObject(left->counter), "releasing the buffer");
    }
}

// What this registers runs after the destructors of every library.
__attribute__((destructor)) static void go_last(void) { require(!on_exit(use_and_release, NULL), "registering"); }

static void objects_outlive_main(void **state) {
    (void)state;
    struct survivor left = {context, queue, make_counter()};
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
    if (atexit(use)) return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {cmocka_unit_test(objects_outlive_main)};
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
