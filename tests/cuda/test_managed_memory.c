// Coarse-grained shared memory on two GPUs and the CPU: its pages are sent ahead once, and always have room.
#include "cuda/double/control.h"
#include "support/svm.h"

#include <stdlib.h>
#include <string.h>

enum { WORDS = 1 << 18, SIZE = WORDS * sizeof(cl_uint), FIRST_GPU = 0, SECOND_GPU = 1, CPU = 2 };

static void expect_sent(size_t up, size_t down) {
    struct double_counts counts = double_take_counts();
    assert_int_equal(counts.bytes[WORK_UPLOAD], up);
    assert_int_equal(counts.bytes[WORK_DOWNLOAD], down);
}

static void run_on(int index, cl_kernel kernel) {
    assert_ok(final_status(launch_items(queue_on(index), kernel, 0, WORDS, NULL)));
}

static void pages_are_sent_only_when_their_user_changes(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(COARSE, SIZE);
    cl_kernel kernel = make_shared_increment(words);
    double_take_counts();
    map_shared(queue, words, SIZE);
    memset(words, 0, SIZE);
    unmap_shared(queue, words);
    expect_sent(0, 0);
    run_on(FIRST_GPU, kernel);
    run_on(FIRST_GPU, kernel);
    expect_sent(SIZE, 0);
    expect_shared(queue, words, 2, WORDS / 4);
    expect_sent(0, SIZE / 4);
    assert_ok(clEnqueueSVMMigrateMem(queue, 1, &(const void *){words + 1}, NULL, 0, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    expect_sent(SIZE / 4, 0);
    run_on(SECOND_GPU, kernel);
    expect_sent(SIZE, 0);
    run_on(CPU, kernel);
    expect_shared(queue, words, 4, WORDS);
    expect_sent(0, SIZE);
    clSVMFree(context, words);
}

static void memory_that_a_kernel_finds_is_sent_too(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(COARSE, SIZE), **table = allocate_shared(FINE, sizeof *table);
    *table = words;
    cl_kernel original = make_increment_through(table);
    assert_ok(clSetKernelExecInfo(original, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof words, &(void *){words + 9}));
    cl_kernel clone = clCloneKernel(original, NULL);
    double_take_counts();
    run_on(FIRST_GPU, clone);
    expect_sent(SIZE, 0);
    assert_ok(clReleaseKernel(clone));
    clSVMFree(context, words);
    clSVMFree(context, table);
}

// CUDA would make the caller wait for a copy within host memory.
static void fine_grained_commands_do_not_block(void **state) {
    (void)state;
    cl_uint *first = allocate_shared(FINE, SIZE), *second = allocate_shared(FINE, SIZE);
    cl_kernel kernel = make_shared_increment(first);
    memset(first, 0, SIZE);
    run_on(FIRST_GPU, kernel);
    double_pause();
    launch_items(queue, kernel, 0, WORDS, NULL);
    copy_shared(queue, second, first, WORDS);
    double_resume();
    expect_shared(queue, second, 2, WORDS);
    clSVMFree(context, first);
    clSVMFree(context, second);
}

// A card has 512 MiB.
static void managed_memory_and_buffers_share_each_card(void **state) {
    (void)state;
    const size_t most = 300 * MIB;
    void *shared = allocate_shared(COARSE, most);
    assert_null(clSVMAlloc(context, COARSE, most, 0));
    assert_contains(last_reason(), "has no room");

    const struct owned *mark = mark_objects();
    cl_mem buffer = make_buffer(most, NULL);
    assert_int_equal(try_fill(queue_on(SECOND_GPU), buffer, 0, 4), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    clSVMFree(context, shared);
    assert_ok(try_fill(queue_on(SECOND_GPU), buffer, 0, 4));
    assert_null(clSVMAlloc(context, COARSE, most, 0));
    release_objects_since(mark);

    // Pages that are on the card are not counted twice.
    shared = allocate_shared(COARSE, most);
    assert_ok(clEnqueueSVMMigrateMem(queue, 1, &(const void *){shared}, NULL, 0, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    clSVMFree(context, allocate_shared(COARSE, most / 3));
    clSVMFree(context, shared);
}

static void a_failed_allocation_keeps_no_room(void **state) {
    (void)state;
    double_refuse_memory(true, true);
    assert_null(clSVMAlloc(context, COARSE, 300 * MIB, 0));
    assert_null(clSVMAlloc(context, FINE, 300 * MIB, 0));
    double_refuse_memory(false, false);
    clSVMFree(context, allocate_shared(COARSE, 300 * MIB));
}

// It comes last, since CUDA does not return.
static void pages_on_a_lost_gpu_are_reported(void **state) {
    (void)state;
    cl_uint *word = allocate_shared(COARSE, sizeof *word);
    fill_shared(queue, word, 1, 1);
    assert_ok(clFinish(queue));
    double_lose_device();
    assert_null(clSVMAlloc(context, COARSE, SIZE, 0));
    assert_int_equal(clEnqueueSVMMap(queue_on(CPU), CL_TRUE, CL_MAP_READ, word, sizeof *word, 0, NULL, NULL),
                     CL_OUT_OF_RESOURCES);
    assert_contains(last_reason(), "lost");
    clSVMFree(context, word);
}

int main(int argc, char **argv) {
    setenv("CUDA_DOUBLE_GPUS", "90,61", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_are_sent_only_when_their_user_changes),
        cmocka_unit_test(memory_that_a_kernel_finds_is_sent_too),
        cmocka_unit_test(fine_grained_commands_do_not_block),
        cmocka_unit_test(managed_memory_and_buffers_share_each_card),
        cmocka_unit_test(a_failed_allocation_keeps_no_room),
        cmocka_unit_test(pages_on_a_lost_gpu_are_reported),
    };
    return RUN_ON_ALL_DEVICES(tests, argc, argv);
}
