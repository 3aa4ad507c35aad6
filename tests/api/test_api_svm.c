// The entry points of shared virtual memory: their results and errors.
#include "api/checks.h"
#include "support/svm.h"

#include <stdatomic.h>

enum { SIZE = 1024 };

static void allocations_are_aligned(void **state) {
    (void)state;
    for (cl_uint alignment = 0; alignment <= MIB; alignment = alignment ? alignment * 4 : 1) {
        cl_uint *words = clSVMAlloc(context, alignment & 0x1111 ? FINE : COARSE, SIZE, alignment);
        assert_non_null(words);
        assert_int_equal((uintptr_t)words % max_size(alignment, sizeof(cl_long16)), 0);
        fill_shared(queue, words, alignment, SIZE / sizeof *words);
        expect_shared(queue, words, alignment, SIZE / sizeof *words);
        clSVMFree(context, words);
    }
}

static void a_bad_allocation_is_null(void **state) {
    (void)state;
    assert_null(clSVMAlloc((cl_context)queue, 0, SIZE, 0));
    assert_null(clSVMAlloc(context, 0, 0, 0));
    assert_null(clSVMAlloc(context, 0, device_bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1, 0));
    assert_null(clSVMAlloc(context, 0, SIZE, 24));
    assert_null(clSVMAlloc(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, SIZE, 0));
    assert_null(clSVMAlloc(context, CL_MEM_USE_HOST_PTR, SIZE, 0));
    assert_null(clSVMAlloc(context, CL_MEM_SVM_ATOMICS, SIZE, 0));
    void *atomic = clSVMAlloc(context, FINE | CL_MEM_SVM_ATOMICS, SIZE, 0);
    assert_int_equal(atomic != NULL, device_has_svm(device, CL_DEVICE_SVM_ATOMICS));
    clSVMFree(context, atomic);
}

static void a_bad_free_frees_nothing(void **state) {
    (void)state;
    char *bytes = allocate_shared(COARSE, SIZE);
    clSVMFree(context, bytes + 1);
    assert_contains(last_reason(), "is not the start");
    void *list[] = {bytes, bytes + 1};
    assert_refused(clEnqueueSVMFree(queue, 2, list, NULL, NULL, 0, NULL, NULL), CL_INVALID_VALUE, "not the start");
    assert_refused(clEnqueueSVMFree(queue, 0, list, NULL, NULL, 0, NULL, NULL), CL_INVALID_VALUE, "disagree");
    assert_refused(clEnqueueSVMFree(queue, 1, NULL, NULL, NULL, 0, NULL, NULL), CL_INVALID_VALUE, "disagree");
    assert_ok(clEnqueueSVMFree(queue, 0, NULL, NULL, NULL, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    assert_ok(clEnqueueSVMFree(queue, 1, list, NULL, NULL, 0, NULL, NULL));
    assert_ok(clFinish(queue));
}

static void bad_ranges_are_refused(void **state) {
    (void)state;
    char *bytes = allocate_shared(COARSE, SIZE), host[2 * SIZE] = "";
    assert_refused(clEnqueueSVMMemcpy(queue, CL_TRUE, NULL, bytes, 1, 0, NULL, NULL), CL_INVALID_VALUE,
                   "destination is null");
    assert_refused(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, NULL, 1, 0, NULL, NULL), CL_INVALID_VALUE,
                   "source is null");
    assert_refused(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes + 1, host, SIZE, 0, NULL, NULL), CL_INVALID_VALUE,
                   "ends after 1023");
    assert_refused(clEnqueueSVMMemcpy(queue, CL_TRUE, host, bytes + 1, SIZE, 0, NULL, NULL), CL_INVALID_VALUE,
                   "ends after 1023");
    assert_refused(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, bytes + 7, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP,
                   "overlap");
    assert_ok(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, bytes + 8, 8, 0, NULL, NULL));
    assert_ok(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, bytes, 0, 0, NULL, NULL));

    assert_refused(clEnqueueSVMMemFill(queue, bytes + 2, host, 4, 4, 0, NULL, NULL), CL_INVALID_VALUE, "multiples");
    assert_refused(clEnqueueSVMMemFill(queue, bytes, host, 4, 6, 0, NULL, NULL), CL_INVALID_VALUE, "multiples");
    assert_refused(clEnqueueSVMMemFill(queue, bytes, host, 256, 256, 0, NULL, NULL), CL_INVALID_VALUE, "power of two");
    assert_refused(clEnqueueSVMMemFill(queue, bytes, host, 0, 0, 0, NULL, NULL), CL_INVALID_VALUE, "power of two");
    assert_refused(clEnqueueSVMMemFill(queue, bytes, NULL, 1, 1, 0, NULL, NULL), CL_INVALID_VALUE, "pattern is null");
    assert_refused(clEnqueueSVMMemFill(queue, bytes, host, 1, SIZE + 1, 0, NULL, NULL), CL_INVALID_VALUE,
                   "ends after 1024");

    assert_refused(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, bytes, 0, 0, NULL, NULL), CL_INVALID_VALUE, "empty");
    assert_refused(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, bytes, SIZE_MAX, 0, NULL, NULL), CL_INVALID_VALUE,
                   "overflows");
    assert_refused(clEnqueueSVMMap(queue, CL_TRUE, ~0UL, bytes, 1, 0, NULL, NULL), CL_INVALID_VALUE, "flags");
    assert_refused(clEnqueueSVMUnmap(queue, NULL, 0, NULL, NULL), CL_INVALID_VALUE, "null");
    assert_refused(clEnqueueSVMUnmap(queue, bytes, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST, "wait list");

    const void *list[] = {bytes + 1, host};
    assert_refused(clEnqueueSVMMigrateMem(queue, 0, list, NULL, 0, 0, NULL, NULL), CL_INVALID_VALUE, "empty");
    assert_refused(clEnqueueSVMMigrateMem(queue, 2, list, NULL, 0, 0, NULL, NULL), CL_INVALID_VALUE,
                   "in no SVM allocation");
    assert_refused(clEnqueueSVMMigrateMem(queue, 1, list, &(size_t){SIZE}, 0, 0, NULL, NULL), CL_INVALID_VALUE,
                   "ends after 1023");
    assert_refused(clEnqueueSVMMigrateMem(queue, 1, list, NULL, 8, 0, NULL, NULL), CL_INVALID_VALUE, "flags");
    clSVMFree(context, bytes);
}

static cl_bool uses_svm(cl_mem buffer) {
    cl_bool uses;
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof uses, &uses, NULL));
    return uses;
}

static void a_buffer_knows_its_allocation(void **state) {
    (void)state;
    static char host[SIZE];
    char *bytes = allocate_shared(FINE, SIZE);
    cl_mem buffer = make_flagged_buffer(CL_MEM_USE_HOST_PTR, SIZE, bytes);
    assert_true(uses_svm(buffer) && uses_svm(make_buffer_part(buffer, 128, 1)));
    assert_false(uses_svm(make_buffer(SIZE, bytes)) || uses_svm(make_flagged_buffer(CL_MEM_USE_HOST_PTR, SIZE, host)));
    cl_int error;
    assert_null(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE + 1, bytes, &error));
    assert_int_equal(error, CL_INVALID_BUFFER_SIZE);
    clSVMFree(context, bytes);
}

static void a_kernel_sees_the_addresses_of_the_host(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel("kernel void test(global ulong *out, constant char *in, local int *unused) {\n"
                                    "    *out = (ulong)in;\n"
                                    "}\n");
    cl_ulong *out = allocate_shared(FINE, sizeof *out);
    char *bytes = allocate_shared(COARSE, SIZE);
    assert_refused(clSetKernelArgSVMPointer(kernel, 2, bytes), CL_INVALID_ARG_VALUE, "not a pointer");
    assert_refused(clSetKernelArgSVMPointer(kernel, 3, bytes), CL_INVALID_ARG_INDEX, "no argument 3");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, out));
    assert_ok(clSetKernelArg(kernel, 2, sizeof(cl_int), NULL));
    const char *addresses[] = {bytes + 3, NULL, bytes + SIZE};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        assert_ok(clSetKernelArgSVMPointer(kernel, 1, addresses[i]));
        run_kernel(kernel, 1, 1);
        assert_int_equal(*out, (uintptr_t)addresses[i]);
    }
    cl_mem part = make_buffer_part(make_flagged_buffer(CL_MEM_USE_HOST_PTR, SIZE / 2, bytes + 256), 128, 1);
    SET_ARG(kernel, 1, part);
    run_kernel(kernel, 1, 1);
    assert_int_equal(*out, (uintptr_t)bytes + 384);

    assert_refused(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 7, &bytes), CL_INVALID_VALUE,
                   "whole number");
    assert_refused(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, NULL), CL_INVALID_VALUE, "null");
    assert_refused(clSetKernelExecInfo(kernel, CL_KERNEL_NUM_ARGS, 8, &bytes), CL_INVALID_VALUE, "unknown");
    const cl_kernel_exec_info system = CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    assert_refused(clSetKernelExecInfo(kernel, system, 8, &bytes), CL_INVALID_VALUE, "takes 4 bytes");
    assert_ok(clSetKernelExecInfo(kernel, system, sizeof(cl_bool), &(cl_bool){CL_FALSE}));
    assert_int_equal(clSetKernelExecInfo(kernel, system, sizeof(cl_bool), &(cl_bool){CL_TRUE}),
                     device_has_svm(device, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) ? CL_SUCCESS : CL_INVALID_OPERATION);
    clSVMFree(context, out);
    clSVMFree(context, bytes);
}

static void the_host_and_a_running_kernel_take_turns(void **state) {
    (void)state;
    if (!device_has_svm(device, CL_DEVICE_SVM_ATOMICS)) skip();
    const char *source =
        "kernel void test(global atomic_int *turn) {\n"
        "    for (int mine = 1; mine < 6; mine += 2) {\n"
        "        while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_devices) != mine);\n"
        "        atomic_store_explicit(turn, mine + 1, memory_order_release, memory_scope_all_devices);\n"
        "    }\n"
        "}\n";
    cl_kernel kernel = kernel_from(build_program(source, "-cl-std=CL3.0"), "test");
    atomic_int *turn = allocate_shared(FINE | CL_MEM_SVM_ATOMICS, sizeof *turn);
    *turn = 0;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, (void *)turn));
    cl_event event = launch_items(queue, kernel, 0, 1, NULL);
    for (int mine = 0; mine < 6; mine += 2) {
        while (*turn != mine) usleep(100);
        assert_true(status_of(event) > CL_COMPLETE);
        *turn = mine + 1;
    }
    assert_ok(final_status(event));
    assert_int_equal(*turn, 6);
    clSVMFree(context, (void *)turn);
}

// Time that grew with the square of their number would not end. CUDA takes long over each, so a GPU gets fewer.
static void a_kernel_walks_a_list_of_many_allocations(void **state) {
    (void)state;
    size_t count = device_is_gpu() ? 2000 : 100000;
    cl_kernel kernel = build_kernel("typedef struct Node { global struct Node *next; } Node;\n"
                                    "kernel void test(global Node *node, global ulong *length) {\n"
                                    "    for (*length = 0; node; node = node->next) ++*length;\n"
                                    "}\n");
    void **nodes = calloc(count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = allocate_shared(COARSE, sizeof(void *));
        map_shared(queue, nodes[i], sizeof(void *));
        *(void **)nodes[i] = i ? nodes[i - 1] : NULL;
        unmap_shared(queue, nodes[i]);
    }
    cl_ulong length = 0;
    cl_mem result = make_buffer(sizeof length, &length);
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, nodes[count - 1]));
    SET_ARG(kernel, 1, result);
    assert_ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *nodes, nodes));
    run_kernel(kernel, 1, 1);
    read_buffer(result, &length, sizeof length);
    assert_int_equal(length, count);
    assert_ok(clEnqueueSVMFree(queue, (cl_uint)count, nodes, NULL, NULL, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    free(nodes);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_aligned),
        cmocka_unit_test(a_bad_allocation_is_null),
        cmocka_unit_test(a_bad_free_frees_nothing),
        cmocka_unit_test(bad_ranges_are_refused),
        cmocka_unit_test(a_buffer_knows_its_allocation),
        cmocka_unit_test(a_kernel_sees_the_addresses_of_the_host),
        cmocka_unit_test(the_host_and_a_running_kernel_take_turns),
        cmocka_unit_test(a_kernel_walks_a_list_of_many_allocations),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
