// cl_ext_buffer_device_address, with each device alone and then with all in one context.
#include "support/sharing.h"

enum { WORDS = 1 << 15, SIZE = WORDS * sizeof(cl_uint) };

typedef __typeof__(clSetKernelArgDevicePointerEXT) *clSetKernelArgDevicePointerEXT_fn;

static const cl_mem_properties WITH_ADDRESS[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};

// The test releases it.
static cl_mem make_addressed(cl_mem_flags flags, void *host) {
    cl_int error;
    cl_mem buffer = clCreateBufferWithProperties(context, WITH_ADDRESS, flags, SIZE, host, &error);
    assert_ok(error);
    return buffer;
}

static cl_uint *address_on(cl_mem buffer, cl_uint index) {
    cl_uint *addresses[MAX_DEVICES];
    size_t size;
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, sizeof addresses, addresses, &size));
    assert_int_equal(size, context_device_count * sizeof(cl_ulong));
    return addresses[index];
}

static void the_content_follows_the_addresses(void **state) {
    (void)state;
    static cl_uint zeros[WORDS];
    cl_mem buffer = make_addressed(CL_MEM_COPY_HOST_PTR, zeros), table = make_buffer(sizeof(cl_ulong), NULL);
    cl_kernel direct = make_increment(NULL), through = make_increment_through(NULL);
    SET_ARG(through, 0, table);
    for (cl_uint i = 0; i < context_device_count; i++) {
        cl_command_queue on = make_queue_on(context_devices[i], 0);
        cl_uint *address = address_on(buffer, i);
        assert_ptr_equal(address_on(make_buffer_part(buffer, 128, 4), i), address + 32);
        assert_ok(EXTENSION(clSetKernelArgDevicePointerEXT)(direct, 0, (uintptr_t)address));
        launch_items(on, direct, 0, WORDS, NULL);
        expect_buffer(on, buffer, 2 * i + 1, WORDS);
        start_write(on, table, &address, sizeof address);
        assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof address, &address));
        launch_items(on, through, 0, WORDS, NULL);
        expect_buffer(on, buffer, 2 * i + 2, WORDS);
    }
    assert_ok(clReleaseMemObject(buffer));
}

// The buffer's first words are the address of its second half.
static void stores_to_a_read_only_buffer_are_kept(void **state) {
    (void)state;
    static cl_uint zeros[WORDS];
    cl_mem buffer = make_addressed(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, zeros);
    cl_kernel direct = make_increment(NULL), through = make_increment_through(NULL);
    SET_ARG(through, 0, buffer);
    for (cl_uint i = 0; i < context_device_count; i++) {
        cl_command_queue on = queue_on(i), last = queue_on(context_device_count - 1);
        cl_uint *half = address_on(buffer, i) + WORDS / 2;
        assert_ok(EXTENSION(clSetKernelArgDevicePointerEXT)(direct, 0, (uintptr_t)half));
        assert_ok(final_status(launch_items(on, direct, 0, 1, NULL)));
        assert_int_equal(read_word(last, buffer, WORDS / 2), 2 * i + 1);
        start_write(on, buffer, &half, sizeof half);
        assert_ok(final_status(launch_items(on, through, 0, 1, NULL)));
        assert_int_equal(read_word(last, buffer, WORDS / 2), 2 * i + 2);
    }
    assert_ok(clReleaseMemObject(buffer));
}

static void host_memory_is_brought_up_to_date_by_a_map(void **state) {
    (void)state;
    static cl_uint host[WORDS];
    memset(host, 0, SIZE);
    cl_mem buffer = make_addressed(CL_MEM_USE_HOST_PTR, host);
    cl_kernel increment = make_increment(NULL);
    assert_ok(EXTENSION(clSetKernelArgDevicePointerEXT)(increment, 0, (uintptr_t)address_on(buffer, 0)));
    launch_items(queue, increment, 0, WORDS, NULL);
    assert_ptr_equal(map_words(buffer, CL_MAP_WRITE, 0, WORDS), host);
    expect_words(host, 1, WORDS);
    host[5] = 8;
    unmap_words(buffer, host);
    launch_items(queue, increment, 0, WORDS, NULL);
    assert_int_equal(read_word(queue, buffer, 5), 9);
    assert_ok(clReleaseMemObject(buffer));
}

static void a_launch_keeps_a_buffer_that_it_knows_by_address(void **state) {
    (void)state;
    cl_mem buffer = make_addressed(0, NULL);
    cl_kernel increment = make_increment(NULL);
    assert_ok(EXTENSION(clSetKernelArgDevicePointerEXT)(increment, 0, (uintptr_t)address_on(buffer, 0)));
    cl_event gate = make_gate(), launch = launch_items(queue, increment, 0, WORDS, gate);
    assert_ok(clReleaseMemObject(buffer));
    cl_mem next = make_addressed(0, NULL);
    assert_ok(try_fill(make_queue(0), next, 1, SIZE));
    open_gate(gate);
    assert_ok(final_status(launch));
    expect_buffer(queue, next, 1, WORDS);
    assert_ok(clReleaseMemObject(next));
}

static void cuda_may_write_the_buffer_of_a_lone_gpu_at_any_time(void **state) {
    (void)state;
    if (!device_is_gpu() || context_device_count > 1) skip();
    cl_mem buffer = make_addressed(0, NULL);
    cl_uint *address = address_on(buffer, 0);
    int ordinal = -1;
    CUDA(cuPointerGetAttributes, 1, &(int){9}, &(void *){&ordinal}, address);
    use_card(ordinal);
    for (cl_uint round = 1; round <= 2; round++) {
        cuda_fill(address, round, WORDS);
        expect_buffer(queue, buffer, round, WORDS);
        cl_uint *mapped = map_words(buffer, CL_MAP_READ, 0, WORDS);
        expect_words(mapped, round, WORDS);
        unmap_words(buffer, mapped);
    }
    assert_ok(clReleaseMemObject(buffer));
}

static void properties_are_checked_and_kept(void **state) {
    (void)state;
    cl_mem_properties kept[3];
    cl_mem buffer = make_addressed(0, NULL);
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES, sizeof kept, kept, NULL));
    assert_memory_equal(kept, WITH_ADDRESS, sizeof kept);
    assert_ok(clReleaseMemObject(buffer));
    assert_refused(clGetMemObjectInfo(make_counter(), CL_MEM_DEVICE_ADDRESS_EXT, 0, NULL, NULL), CL_INVALID_OPERATION,
                   "not made with");
    const cl_mem_properties name = WITH_ADDRESS[0], wrong[][5] = {{name, 2}, {name, 1, name, 1}, {name, 1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cl_int error;
        assert_null(clCreateBufferWithProperties(context, wrong[i], 0, 4, NULL, &error));
        assert_int_equal(error, CL_INVALID_PROPERTY);
    }
    cl_kernel mix = kernel_from(build_runtime_kernels(), "mix_words");
    assert_refused(EXTENSION(clSetKernelArgDevicePointerEXT)(mix, 2, 0), CL_INVALID_ARG_INDEX, "not a pointer");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_content_follows_the_addresses),
        cmocka_unit_test(stores_to_a_read_only_buffer_are_kept),
        cmocka_unit_test(host_memory_is_brought_up_to_date_by_a_map),
        cmocka_unit_test(a_launch_keeps_a_buffer_that_it_knows_by_address),
        cmocka_unit_test(cuda_may_write_the_buffer_of_a_lone_gpu_at_any_time),
        cmocka_unit_test(properties_are_checked_and_kept),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv) || RUN_ON_ALL_DEVICES(tests, argc, argv);
}
