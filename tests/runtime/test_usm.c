// cl_intel_unified_shared_memory, with each device alone and then with all in one context.
#include "support/sharing.h"

#include <pthread.h>
#include <unistd.h>

enum { WORDS = 1 << 17, SIZE = WORDS * sizeof(cl_uint) };
enum { HOST = CL_MEM_TYPE_HOST_INTEL, DEVICE = CL_MEM_TYPE_DEVICE_INTEL, SHARED = CL_MEM_TYPE_SHARED_INTEL };

static void *try_allocate(int type, cl_device_id on, const cl_mem_properties_intel *properties, size_t size,
                          cl_uint alignment, cl_int *error) {
    if (type == HOST) return EXTENSION(clHostMemAllocINTEL)(context, properties, size, alignment, error);
    if (type == DEVICE) return EXTENSION(clDeviceMemAllocINTEL)(context, on, properties, size, alignment, error);
    return EXTENSION(clSharedMemAllocINTEL)(context, on, properties, size, alignment, error);
}

static void *allocate(int type, cl_device_id on) {
    cl_int error;
    void *memory = try_allocate(type, on, NULL, SIZE, 0, &error);
    assert_ok(error);
    assert_int_equal((uintptr_t)memory % sizeof(cl_long16), 0);
    return memory;
}

static cl_int allocation_error(int type, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment) {
    cl_int error;
    assert_null(try_allocate(type, device, properties, size, alignment, &error));
    return error;
}

static void release_memory(void *memory) { assert_ok(EXTENSION(clMemBlockingFreeINTEL)(context, memory)); }

static cl_int fill(void *words, cl_uint word, size_t count) {
    return EXTENSION(clEnqueueMemFillINTEL)(queue, words, &word, sizeof word, count * sizeof word, 0, NULL, NULL);
}

static cl_int copy(void *to, const void *from, size_t size) {
    return EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, to, from, size, 0, NULL, NULL);
}

static void expect_usm(const cl_uint *words, cl_uint word, size_t count) {
    static cl_uint host[WORDS];
    assert_ok(copy(host, words, count * sizeof word));
    expect_words(host, word, count);
}

static cl_kernel make_usm_increment(const void *words) {
    cl_kernel kernel = kernel_from(build_runtime_kernels(), "increment");
    assert_ok(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, words));
    return kernel;
}

static uint64_t info_of(const void *address, cl_mem_info_intel name) {
    uint64_t value = 0;
    size_t size;
    assert_ok(EXTENSION(clGetMemAllocInfoINTEL)(context, address, name, sizeof value, &value, &size));
    assert_int_equal(size, name == CL_MEM_ALLOC_TYPE_INTEL ? sizeof(cl_uint) : sizeof value);
    return value;
}

static void each_type_is_filled_changed_and_copied(void **state) {
    (void)state;
    cl_kernel increment = make_usm_increment(NULL);
    for (int type = HOST; type <= SHARED; type++) {
        assert_true(device_bytes(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + type - HOST) &
                    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
        cl_uint *words = allocate(type, device);
        assert_ok(fill(words, 1, WORDS));
        assert_ok(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, SIZE, 0, 0, NULL, NULL));
        assert_ok(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, SIZE, 0, 0, NULL, NULL));
        assert_ok(EXTENSION(clSetKernelArgMemPointerINTEL)(increment, 0, words + 1));
        run_kernel(increment, WORDS - 1, 0);
        if (type != DEVICE) expect_words(words + 1, 2, WORDS - 1);
        for (int other = HOST; other <= SHARED; other++) {
            cl_uint *to = allocate(other, context_devices[context_device_count - 1]);
            assert_ok(copy(to, words, SIZE));
            expect_usm(to, 1, 1);
            expect_usm(to + 1, 2, WORDS - 1);
            release_memory(to);
        }
        assert_ok(EXTENSION(clEnqueueMemsetINTEL)(queue, words, 7, 8, 0, NULL, NULL));
        assert_ok(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, SIZE, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
        expect_usm(words, 0x07070707, 2);
        release_memory(words);
    }
}

static void any_queue_fills_and_copies_any_devices_memory(void **state) {
    (void)state;
    for (cl_uint i = 0; i < context_device_count; i++) {
        cl_uint *words = allocate(DEVICE, context_devices[i]), *own = allocate(DEVICE, device);
        assert_ok(fill(words, 5, WORDS));
        assert_ok(copy(own, words, SIZE));
        expect_usm(own, 5, WORDS);
        assert_ok(copy(words, &(cl_uint){6}, sizeof(cl_uint)));
        expect_usm(words, 6, 1);
        release_memory(words);
        release_memory(own);
    }
}

static void a_gpus_pointers_are_cudas(void **state) {
    (void)state;
    assert_int_equal(!device_bytes(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL), device_is_gpu());
    if (!device_is_gpu()) return;
    cl_uint *ours = allocate(DEVICE, device), *base = NULL;
    int ordinal = -1;
    size_t size;
    CUDA(cuPointerGetAttributes, 1, &(int){9}, &(void *){&ordinal}, ours);
    use_card(ordinal);
    CUDA(cuMemGetAddressRange_v2, &base, &size, ours + 1);
    assert_ptr_equal(base, ours);
    cl_uint *theirs = cuda_words(WORDS);
    cuda_fill(ours, 1, WORDS);
    assert_ok(copy(theirs, ours, SIZE));
    assert_ok(fill(theirs, 8, 1));
    run_kernel(make_usm_increment(theirs), WORDS, 0);
    expect_usm(theirs, 9, 1);
    expect_cuda_words(LEGACY_STREAM, theirs + 1, 2, WORDS - 1);
    assert_refused(fill(theirs + 1, 0, WORDS), CL_INVALID_VALUE, "ends after");
    cl_int error;
    assert_null(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, ours, &error));
    assert_refused(error, CL_INVALID_HOST_PTR, "device's memory");
    assert_null(
        clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT}, 1, 1, 0, ours, &error));
    assert_refused(error, CL_INVALID_HOST_PTR, "device's memory");
    CUDA(cuMemFree_v2, theirs);
    release_memory(ours);
}

static void allocations_are_described(void **state) {
    (void)state;
    const cl_mem_properties_intel properties[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
    for (int type = HOST; type <= SHARED; type++) {
        char *memory = try_allocate(type, device, properties, 100, 16, NULL);
        assert_int_equal(info_of(memory + 99, CL_MEM_ALLOC_TYPE_INTEL), type);
        assert_int_equal(info_of(memory + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), (uintptr_t)memory);
        assert_int_equal(info_of(memory, CL_MEM_ALLOC_SIZE_INTEL), 100);
        assert_int_equal(info_of(memory, CL_MEM_ALLOC_DEVICE_INTEL), type == HOST ? 0 : (uintptr_t)device);
        assert_int_equal(info_of(memory, CL_MEM_ALLOC_FLAGS_INTEL), properties[1]);
        assert_int_equal(info_of(memory + 100, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
        assert_ok(EXTENSION(clMemFreeINTEL)(context, memory));
        assert_int_equal(info_of(memory, CL_MEM_ALLOC_SIZE_INTEL), 0);
    }
    void *anyones = allocate(SHARED, NULL), *svm = allocate_shared(COARSE, 4);
    assert_int_equal(info_of(anyones, CL_MEM_ALLOC_DEVICE_INTEL), 0);
    assert_int_equal(info_of(svm, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    assert_refused(EXTENSION(clMemFreeINTEL)(context, svm), CL_INVALID_VALUE, "not the start");
    assert_int_equal(EXTENSION(clGetMemAllocInfoINTEL)(context, anyones, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    clSVMFree(context, svm);
    release_memory(anyones);
}

static void mistakes_are_refused(void **state) {
    (void)state;
    enum { FLAGS = CL_MEM_ALLOC_FLAGS_INTEL };
    const cl_mem_properties_intel wrong[][5] = {{1, 0}, {FLAGS, 8}, {FLAGS, 6}, {FLAGS, 0, FLAGS, 0}};
    for (int type = HOST; type <= SHARED; type++) {
        assert_refused(allocation_error(type, NULL, 0, 0), CL_INVALID_BUFFER_SIZE, "size");
        assert_refused(allocation_error(type, NULL, SIZE_MAX, 0), CL_INVALID_BUFFER_SIZE, "size");
        assert_refused(allocation_error(type, NULL, 4, 3), CL_INVALID_VALUE, "alignment");
        assert_refused(allocation_error(type, NULL, 4, 256), CL_INVALID_VALUE, "alignment");
        for (size_t i = 0; i < COUNT_OF(wrong); i++)
            assert_int_equal(allocation_error(type, wrong[i], 4, 0), CL_INVALID_PROPERTY);
    }
    assert_refused(allocation_error(HOST, (cl_mem_properties_intel[]){FLAGS, 2, 0}, 4, 0), CL_INVALID_PROPERTY,
                   "placement");
    cl_int error;
    assert_null(try_allocate(DEVICE, NULL, NULL, 4, 0, &error));
    assert_int_equal(error, CL_INVALID_DEVICE);

    cl_uint *words = allocate(DEVICE, device);
    assert_refused(fill(words + 1, 0, WORDS), CL_INVALID_VALUE, "ends after");
    assert_refused(fill((char *)words + 1, 0, 1), CL_INVALID_VALUE, "multiples");
    assert_refused(copy(words, words + 1, 8), CL_MEM_COPY_OVERLAP, "overlap");
    assert_refused(copy(words, NULL, 8), CL_INVALID_VALUE, "null");
    assert_refused(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, 4, 4, 0, NULL, NULL), CL_INVALID_VALUE, "flags");
    assert_refused(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 4, 1, 0, NULL, NULL), CL_INVALID_VALUE, "advice");
    assert_refused(EXTENSION(clMemFreeINTEL)(context, words + 1), CL_INVALID_VALUE, "not the start");
    assert_int_equal(EXTENSION(clMemFreeINTEL)(NULL, words), CL_INVALID_CONTEXT);
    release_memory(NULL);
    release_memory(words);
}

static void *open_later(void *gate) {
    usleep(5000);
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

// Nor does the free wait for a command that has nothing to do with the memory, and never ends.
static void free_under(cl_kernel kernel, cl_uint *words) {
    cl_event gate = make_gate(), shut = make_gate();
    assert_ok(clEnqueueMarkerWithWaitList(make_queue(0), 1, &shut, NULL));
    cl_event launch = launch_items(queue, kernel, 0, WORDS, gate);
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, open_later, gate));
    release_memory(words);
    assert_int_equal(status_of(launch), CL_COMPLETE);
    assert_ok(pthread_join(thread, NULL));
    open_gate(shut);
}

static void a_blocking_free_waits_for_whatever_may_use_the_memory(void **state) {
    (void)state;
    cl_uint *words = allocate(DEVICE, device), **table = allocate(HOST, NULL);
    free_under(make_usm_increment(words), words);

    cl_kernel through = make_increment_through(table);
    *table = allocate(DEVICE, device);
    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof *table, table));
    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    free_under(through, *table);

    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 0, NULL));
    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof(cl_bool),
                                  &(cl_bool){CL_TRUE}));
    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, sizeof(cl_bool),
                                  &(cl_bool){CL_FALSE}));
    cl_kernel clone = clCloneKernel(through, NULL);
    *table = allocate(DEVICE, device);
    assert_ok(fill(*table, 3, WORDS));
    run_kernel(clone, WORDS, 0);
    expect_usm(*table, 4, WORDS);
    free_under(clone, *table);
    assert_ok(clReleaseKernel(clone));
    release_memory(table);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_is_filled_changed_and_copied),
        cmocka_unit_test(any_queue_fills_and_copies_any_devices_memory),
        cmocka_unit_test(a_gpus_pointers_are_cudas),
        cmocka_unit_test(allocations_are_described),
        cmocka_unit_test(mistakes_are_refused),
        cmocka_unit_test(a_blocking_free_waits_for_whatever_may_use_the_memory),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv) || RUN_ON_ALL_DEVICES(tests, argc, argv);
}
