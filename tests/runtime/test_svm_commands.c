// Shared virtual memory on each device, and then on all in one context.
#include "support/svm.h"

#include <stdatomic.h>
#include <stdlib.h>

// Large enough for prefetches and staged transfers.
enum { WORDS = 1 << 17, SIZE = WORDS * sizeof(cl_uint), HALF = WORDS / 2 };

static const cl_svm_mem_flags GRAINS[] = {COARSE, FINE};

static void commands_keep_the_order_of_their_queue(void **state) {
    (void)state;
    cl_uint *host = malloc(SIZE), *result = malloc(SIZE);
    cl_kernel kernel = make_shared_increment(NULL);
    for (size_t trial = 0; trial < 8; trial++) {
        size_t count = trial & 4 ? WORDS : 64;
        cl_uint *first = allocate_shared(GRAINS[trial & 1], SIZE),
                *second = allocate_shared(GRAINS[trial / 2 & 1], SIZE);
        fill_shared(queue, host, 5, count);
        copy_shared(queue, first, host, count);
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, first));
        launch_items(queue, kernel, 0, count, NULL);
        copy_shared(queue, second, first, count);
        fill_shared(queue, first, 9, count);
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, second));
        launch_items(queue, kernel, 0, count, NULL);
        copy_shared(queue, result, second, count);
        expect_shared(queue, first, 9, count);
        expect_words(result, 7, count);
        clSVMFree(context, first);
        clSVMFree(context, second);
    }
    free(host);
    free(result);
}

static void a_fill_takes_every_pattern_and_keeps_to_its_range(void **state) {
    (void)state;
    enum { LONGEST = 128, LENGTH = 4 * LONGEST };
    unsigned char pattern[LONGEST];
    for (size_t i = 0; i < LONGEST; i++) pattern[i] = (unsigned char)(i + 1);
    for (size_t grain = 0; grain < COUNT_OF(GRAINS); grain++) {
        unsigned char *bytes = allocate_shared(GRAINS[grain], LENGTH);
        for (size_t size = 1; size <= LONGEST; size *= 2) {
            assert_ok(clEnqueueSVMMemFill(queue, bytes, "", 1, LENGTH, 0, NULL, NULL));
            assert_ok(clEnqueueSVMMemFill(queue, bytes + size, pattern, size, 2 * size, 0, NULL, NULL));
            map_shared(queue, bytes, LENGTH);
            for (size_t i = 0; i < LENGTH; i++)
                assert_int_equal(bytes[i], i >= size && i < 3 * size ? pattern[i % size] : 0);
            unmap_shared(queue, bytes);
        }
        clSVMFree(context, bytes);
    }
}

static void a_buffer_over_shared_memory_is_that_memory(void **state) {
    (void)state;
    for (size_t grain = 0; grain < COUNT_OF(GRAINS); grain++) {
        cl_uint *words = allocate_shared(GRAINS[grain], 2 * (size_t)SIZE);
        cl_mem buffer = make_flagged_buffer(CL_MEM_USE_HOST_PTR, SIZE, words + WORDS);
        cl_mem part = make_buffer_part(buffer, SIZE / 2, SIZE / 2);
        fill_shared(queue, words, 1, 2 * (size_t)WORDS);
        launch_items(queue, make_increment(part), 0, HALF, NULL);
        launch_items(queue, make_shared_increment(words + WORDS), 0, WORDS, NULL);
        assert_int_equal(read_word(queue, buffer, HALF - 1), 2);
        assert_int_equal(read_word(queue, part, 0), 3);
        expect_shared(queue, words, 1, WORDS);
        expect_shared(queue, words + WORDS + HALF, 3, HALF);
        cl_uint *mapped = clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ, 4, 4, 0, NULL, NULL, NULL);
        assert_ptr_equal(mapped, words + WORDS + HALF + 1);
        assert_ok(clEnqueueUnmapMemObject(queue, part, mapped, 0, NULL, NULL));
        clSVMFree(context, words);
    }
}

static void buffers_are_read_into_and_written_from_shared_memory(void **state) {
    (void)state;
    cl_kernel kernel = make_shared_increment(NULL);
    for (size_t trial = 0; trial < 4; trial++) {
        size_t count = trial & 2 ? WORDS : 64, size = count * sizeof(cl_uint);
        cl_uint *words = allocate_shared(GRAINS[trial & 1], size);
        cl_mem buffer = make_buffer(size, NULL);
        assert_ok(try_fill(queue, buffer, 3, size));
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, words));
        start_read(queue, buffer, words, size);
        launch_items(queue, kernel, 0, count, NULL);
        start_write(queue, buffer, words, size);
        assert_int_equal(read_word(queue, buffer, count - 1), 4);
        clSVMFree(context, words);
    }
}

// Each launch finds a word that the host wrote while its neighbours were in use.
static void the_host_writes_fine_grained_memory_between_launches(void **state) {
    (void)state;
    enum { COUNT = 256 };
    cl_uint *words = allocate_shared(FINE, COUNT * sizeof *words);
    cl_kernel kernel = make_shared_increment(words);
    for (size_t i = 0; i < COUNT; i++) {
        words[i] = 41;
        assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, &i, &(size_t){1}, NULL, 0, NULL, NULL));
    }
    assert_ok(clFinish(queue));
    expect_words(words, 42, COUNT);
    clSVMFree(context, words);
}

static void other_host_memory_is_reached_or_refused(void **state) {
    (void)state;
    cl_uint word = 1;
    cl_kernel kernel = make_shared_increment(&word);
    bool is_reached = device_has_svm(device, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
                     is_reached ? CL_SUCCESS : CL_INVALID_OPERATION);
    expect_shared(queue, &word, is_reached ? 2 : 1, 1);
}

// The memory is larger than a pool keeps, so it would be gone.
static void pending_commands_keep_freed_memory(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(COARSE, 48 * MIB), **table = allocate_shared(FINE, sizeof *table), word = 0;
    *table = words;
    cl_kernel original = make_increment_through(table);
    assert_ok(clSetKernelExecInfo(original, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof words, &words));
    cl_kernel clone = clCloneKernel(original, NULL);
    assert_ok(clSetKernelExecInfo(original, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    fill_shared(queue, words, 1, 1);
    cl_event gate = make_gate();
    launch_items(queue, clone, 0, 1, gate);
    copy_shared(queue, &word, words, 1);
    cl_event last = launch_items(queue, clone, 0, 1, NULL);
    assert_ok(clReleaseKernel(clone));
    clSVMFree(context, words);
    clSVMFree(context, table);
    open_gate(gate);
    assert_ok(final_status(last));
    assert_int_equal(word, 2);
}

static bool is_allocated(const void *address) {
    return clEnqueueSVMMigrateMem(queue, 1, &address, NULL, 0, 0, NULL, NULL) == CL_SUCCESS;
}

static void CL_CALLBACK note_and_free(cl_command_queue on, cl_uint count, void *addresses[], void *data) {
    if (on == queue && count == 1) *(_Atomic cl_uint *)data = *(cl_uint *)addresses[0];
    clSVMFree(context, addresses[0]);
}

static void an_enqueued_free_waits_its_turn(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(FINE, sizeof *words), *other = allocate_shared(COARSE, SIZE);
    _Atomic cl_uint seen = 0;
    *words = 6;
    cl_event gate = make_gate();
    launch_items(queue, make_shared_increment(words), 0, 1, gate);
    void *list[] = {words, NULL};
    assert_ok(clEnqueueSVMFree(queue, 1, list, note_and_free, (void *)&seen, 0, NULL, NULL));
    list[0] = other;
    assert_ok(clEnqueueSVMFree(queue, 2, list, NULL, NULL, 0, NULL, NULL));
    assert_true(is_allocated(words) && is_allocated(other));
    open_gate(gate);
    assert_ok(clFinish(queue));
    assert_int_equal(seen, 7);
    assert_false(is_allocated(words) || is_allocated(other));
}

// ---- All devices in one context ----

static void a_stored_pointer_means_the_same_everywhere(void **state) {
    (void)state;
    for (size_t grain = 0; grain < COUNT_OF(GRAINS); grain++) {
        cl_uint *words = allocate_shared(GRAINS[grain], SIZE), **table = allocate_shared(GRAINS[grain], sizeof *table);
        map_shared(queue, table, sizeof *table);
        *table = words + HALF;
        unmap_shared(queue, table);
        fill_shared(queue, words, 0, WORDS);
        assert_ok(clFinish(queue));
        cl_kernel kernel = make_increment_through(table);
        assert_ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof words, &words));
        cl_event last = NULL;
        for (cl_uint i = 0; i < 2 * context_device_count; i++)
            last = launch_items(make_queue_on(context_devices[i % context_device_count], 0), kernel, 0, HALF, last);
        assert_ok(final_status(last));
        expect_shared(queue, words, 0, HALF);
        expect_shared(queue, words + HALF, 2 * context_device_count, HALF);
        clSVMFree(context, words);
        clSVMFree(context, table);
    }
}

static void devices_write_parts_of_one_allocation_at_once(void **state) {
    (void)state;
    enum { PART = 20001 };
    size_t count = (size_t)context_device_count * PART;
    for (size_t grain = 0; grain < COUNT_OF(GRAINS); grain++) {
        cl_uint *words = allocate_shared(GRAINS[grain], count * sizeof *words);
        fill_shared(queue, words, 1, count);
        assert_ok(clFinish(queue));
        cl_kernel kernel = make_shared_increment(words);
        cl_event gate = make_gate(), events[MAX_DEVICES];
        for (size_t i = 0; i < context_device_count; i++)
            events[i] = launch_items(make_queue_on(context_devices[i], 0), kernel, i * PART, PART, gate);
        open_gate(gate);
        assert_ok(clWaitForEvents(context_device_count, events));
        expect_shared(queue, words, 2, count);
        clSVMFree(context, words);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(commands_keep_the_order_of_their_queue),
        cmocka_unit_test(a_fill_takes_every_pattern_and_keeps_to_its_range),
        cmocka_unit_test(a_buffer_over_shared_memory_is_that_memory),
        cmocka_unit_test(buffers_are_read_into_and_written_from_shared_memory),
        cmocka_unit_test(the_host_writes_fine_grained_memory_between_launches),
        cmocka_unit_test(other_host_memory_is_reached_or_refused),
        cmocka_unit_test(pending_commands_keep_freed_memory),
        cmocka_unit_test(an_enqueued_free_waits_its_turn),
    };
    const struct CMUnitTest on_all[] = {
        cmocka_unit_test(a_stored_pointer_means_the_same_everywhere),
        cmocka_unit_test(devices_write_parts_of_one_allocation_at_once),
    };
    return RUN_ON_EACH_DEVICE(on_each, argc, argv) | RUN_ON_ALL_DEVICES(on_all, argc, argv);
}
