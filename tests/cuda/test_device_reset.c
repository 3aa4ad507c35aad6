// Another library resets the first of two GPUs, as cudaDeviceReset does. The double aborts on any use of what is gone.
#include "cuda/double/control.h"
#include "support/command_buffer.h"
#include "support/sharing.h"

#include <stdlib.h>

enum { WORDS = 1 << 18, SIZE = WORDS * sizeof(cl_uint), SECOND_GPU = 1, CPU = 2 };

static void reset(void) { CUDA(cuDevicePrimaryCtxReset_v2, 0); }

static void expect_refused(cl_int code) {
    assert_true(code < 0);
    assert_contains(last_reason(), "has been reset");
    keep_reason("", NULL, 0, NULL);
}

// Takes each route to the first device, and from there to each other.
static void use_devices(void) {
    static cl_uint words[WORDS];
    cl_mem buffer = make_buffer(SIZE, words);
    cl_kernel increment = make_increment(buffer);
    cl_event done = launch_items(make_queue(CL_QUEUE_PROFILING_ENABLE), increment, 0, WORDS, NULL);
    for (cl_uint i = 1; i < context_device_count; i++) done = launch_items(queue_on(i), increment, 0, WORDS, done);
    assert_ok(final_status(launch_items(queue, increment, 0, WORDS, done)));
    cl_uint *pinned = make_pinned(SIZE), *shared = allocate_shared(COARSE, SIZE);
    assert_ok(final_status(start_read(queue, buffer, pinned, SIZE)));
    copy_shared(queue, shared, pinned, WORDS);
    expect_shared(queue, shared, context_device_count + 1, WORDS);
    clSVMFree(context, shared);
    assert_ok(try_fill(queue, buffer, 9, SIZE));
    assert_int_equal(read_word(queue, buffer, 0), 9);
}

static cl_context new_context(cl_uint first, cl_uint count) {
    cl_context made = clCreateContext(NULL, count, context_devices + first, keep_reason, NULL, NULL);
    assert_non_null(made);
    return made;
}

// Has the helpers work in a context of some of the devices.
static void run_in(cl_context other, cl_uint first, cl_uint count, void (*run)(void)) {
    cl_context own_context = context;
    cl_command_queue own_queue = queue;
    cl_uint own_count = context_device_count;
    context = other;
    device = *(context_devices += first);
    context_device_count = count;
    queue = make_queue(0);
    run();
    context = own_context;
    queue = own_queue;
    device = *(context_devices -= first);
    context_device_count = own_count;
}

static void expect_a_new_context_works(void) {
    cl_context made = new_context(0, context_device_count);
    run_in(made, 0, context_device_count, use_devices);
    assert_ok(clReleaseContext(made));
}

static void old_objects_get_errors(void **state) {
    (void)state;
    use_devices();
    cl_mem counter = make_counter(), pinned = make_flagged_buffer(CL_MEM_ALLOC_HOST_PTR, SIZE, NULL);
    cl_kernel increment = make_increment(counter), never_run = make_increment(counter);
    cl_command_buffer_khr commands = begin_commands(queue, 0), unfinished = begin_commands(queue, 0);
    for (int i = 0; i < 8; i++) record_items(i % 2 ? commands : unfinished, increment, 1, 1);
    finalize(commands);
    assert_ok(final_status(replay(queue, commands, NULL)));
    reset();
    // Both before and after a new context has brought the card back.
    for (int round = 0; round < 2; round++) {
        cl_uint word;
        expect_refused(clEnqueueTask(queue, increment, 0, NULL, NULL) ?: clFinish(queue));
        expect_refused(clEnqueueTask(queue, never_run, 0, NULL, NULL) ?: clFinish(queue));
        expect_refused(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
        expect_refused(try_fill(queue_on(CPU), pinned, 1, SIZE));
        expect_refused(try_fill(queue, make_buffer(SIZE, NULL), 1, SIZE));
        expect_refused(clSVMAlloc(context, COARSE, SIZE, 0) ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
        assert_true((KHR(EnqueueCommandBuffer)(0, NULL, commands, 0, NULL, NULL) ?: clFinish(queue)) < 0);
        expect_a_new_context_works();
    }
    assert_true((KHR(FinalizeCommandBuffer)(unfinished)
                     ?: KHR(EnqueueCommandBuffer)(0, NULL, unfinished, 0, NULL, NULL) ?: clFinish(queue)) < 0);
    release_commands(commands);
    release_commands(unfinished);
}

// The card has 512 MiB.
static void what_is_released_late_does_not_reach_new_contexts(void **state) {
    (void)state;
    const struct owned *mark = mark_objects();
    use_devices();
    void *shared = allocate_shared(COARSE, 300 * MIB);
    reset();
    cl_context made = new_context(0, 1);
    void *again = clSVMAlloc(made, COARSE, 300 * MIB, 0);
    assert_non_null(again);
    clSVMFree(context, shared);
    release_objects_since(mark);
    assert_null(clSVMAlloc(made, COARSE, 300 * MIB, 0));
    clSVMFree(made, again);
    run_in(made, 0, 1, use_devices);
    assert_ok(clReleaseContext(made));
}

static void pending_commands_fail(void **state) {
    (void)state;
    static cl_uint word;
    cl_mem counter = make_counter();
    cl_kernel increment = make_increment(counter);
    cl_kernel prints = kernel_from(build_program("kernel void increment(global uint *words) {\n"
                                                 "    if (!++*words) printf(\"wrapped\");\n"
                                                 "}",
                                                 NULL),
                                   "increment");
    cl_mem other = make_counter();
    SET_ARG(prints, 0, other);
    run_kernel(increment, 1, 0);
    run_kernel(prints, 1, 0);
    cl_event gate = make_gate();
    double_pause();
    cl_event pending[] = {launch_items(queue, increment, 0, 1, NULL), start_read(queue, counter, &word, sizeof word),
                          launch_items(make_queue(0), prints, 0, 1, NULL),
                          launch_items(make_queue(0), increment, 0, 1, gate)};
    reset();
    double_resume();
    expect_a_new_context_works();
    open_gate(gate);
    for (size_t i = 0; i < COUNT_OF(pending); i++) assert_true(final_status(pending[i]) < 0);
    assert_contains(last_reason(), "has been reset");
    assert_int_equal(word, 0);
}

static void contexts_without_the_card_go_on(void **state) {
    (void)state;
    cl_context others = new_context(SECOND_GPU, 2);
    use_devices();
    run_in(others, SECOND_GPU, 2, use_devices);
    use_card(0); // as CUDA's runtime does, which leaves the context current when it is gone
    reset();
    run_in(others, SECOND_GPU, 2, use_devices);
    expect_refused(try_fill(queue_on(CPU), make_buffer(SIZE, NULL), 1, SIZE));
    assert_ok(clReleaseContext(others));
}

int main(int argc, char **argv) {
    setenv("CUDA_DOUBLE_GPUS", "90,90", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_objects_get_errors),
        cmocka_unit_test(what_is_released_late_does_not_reach_new_contexts),
        cmocka_unit_test(pending_commands_fail),
        cmocka_unit_test(contexts_without_the_card_go_on),
    };
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
