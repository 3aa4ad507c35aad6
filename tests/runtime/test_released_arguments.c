// Launches of kernels whose arguments have been released since they were set.
#include "support/command_buffer.h"
#include "support/sharing.h"

typedef __typeof__(clSetKernelArgDevicePointerEXT) *clSetKernelArgDevicePointerEXT_fn;

static void expect_refused(cl_kernel kernel) {
    assert_refused(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS, "has been released");
}

// New objects of the same size are the likeliest to take the addresses of the released ones.
static void expect_refused_with_clone(cl_kernel kernel) {
    for (int i = 0; i < 16; i++) make_counter();
    cl_kernel clone = clCloneKernel(kernel, NULL);
    expect_refused(kernel);
    expect_refused(clone);
    assert_ok(clReleaseKernel(clone));
}

static void CL_CALLBACK note_destruction(cl_mem memory, void *is_destroyed) {
    (void)memory;
    *(bool *)is_destroyed = true;
}

static void a_kernel_does_not_keep_its_buffer(void **state) {
    (void)state;
    cl_kernel increment = make_increment(NULL);
    for (int is_part = 0; is_part < 2; is_part++) {
        const struct owned *mark = mark_objects();
        cl_mem buffer = is_part ? make_buffer_part(make_counter(), 0, sizeof(cl_uint)) : make_counter();
        bool is_destroyed = false;
        assert_ok(clSetMemObjectDestructorCallback(buffer, note_destruction, &is_destroyed));
        SET_ARG(increment, 0, buffer);
        release_objects_since(mark);
        assert_true(is_destroyed);
        expect_refused_with_clone(increment);
    }
    cl_mem counter = make_counter();
    SET_ARG(increment, 0, counter);
    run_kernel(increment, 1, 0);
    assert_int_equal(read_word(queue, counter, 0), 1);
}

static void a_buffer_that_a_command_still_holds_is_used(void **state) {
    (void)state;
    cl_mem whole = make_counter();
    cl_kernel increment = make_increment(NULL);
    cl_event gate = make_gate();
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);
    SET_ARG(increment, 0, part);
    launch_items(queue, increment, 0, 1, gate);
    assert_ok(clReleaseMemObject(part));
    launch_items(queue, increment, 0, 1, NULL);
    open_gate(gate);
    assert_int_equal(read_word(queue, whole, 0), 2);
    expect_refused(increment);
}

static cl_mem create_image(void) {
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_UNSIGNED_INT32},
                         &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1, 1}, &(cl_uint){7}, NULL);
}

static void an_image_is_refused_and_a_sampler_is_copied(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel("kernel void test(global uint *out, read_only image2d_t in, sampler_t sampler) {\n"
                                    "    *out = read_imageui(in, sampler, (int2)(5, 5)).x;\n"
                                    "}");
    cl_mem out = make_counter(), image = create_image();
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, image);
    SET_ARG(kernel, 2, sampler);
    assert_ok(clReleaseSampler(sampler));
    if (!device_is_gpu()) { // the double has no stand-in for the kernel
        run_kernel(kernel, 1, 0);
        assert_int_equal(read_word(queue, out, 0), 7);
    }
    assert_ok(clReleaseMemObject(image));
    expect_refused_with_clone(kernel);
}

static void recording_and_updating_refuse_a_released_buffer(void **state) {
    (void)state;
    cl_mem buffer = clCreateBuffer(context, 0, sizeof(cl_uint), NULL, NULL);
    cl_kernel increment = make_increment(buffer), mix = kernel_from(build_runtime_kernels(), "mix_words");
    SET_ARG(mix, 1, buffer);
    for (cl_uint i = 2; i < 4; i++) SET_ARG(mix, i, (cl_ulong){0});
    SET_ARG(mix, 4, (cl_uint){0});
    assert_ok(clReleaseMemObject(buffer));
    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    assert_refused(RECORD(NDRangeKernel, commands, increment, 1, NULL, &(size_t){1}, NULL), CL_INVALID_KERNEL_ARGS,
                   "has been released");
    cl_mutable_command_khr incomplete = record_items(commands, mix, 1, 0);
    finalize(commands);
    assert_refused(update_buffer(commands, incomplete, make_counter()), CL_INVALID_KERNEL_ARGS, "argument 1");
    release_commands(commands);
}

static void freed_shared_memory_is_refused(void **state) {
    (void)state;
    enum { WORDS = 1 << 16 };
    for (size_t offset = 0; offset <= WORDS; offset += WORDS / 2) {
        cl_uint *words = allocate_shared(COARSE, WORDS * sizeof *words);
        cl_kernel increment = make_shared_increment(words + offset);
        clSVMFree(context, words);
        words = allocate_shared(COARSE, WORDS * sizeof *words);
        expect_refused_with_clone(increment);
        clSVMFree(context, words);
    }
}

static void freed_unified_memory_and_device_addresses_are_refused(void **state) {
    (void)state;
    cl_kernel increment = make_increment(NULL);
    void *words = EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, MIB, 0, NULL);
    assert_ok(EXTENSION(clSetKernelArgMemPointerINTEL)(increment, 0, words));
    assert_ok(EXTENSION(clMemFreeINTEL)(context, words));
    expect_refused_with_clone(increment);

    const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_mem buffer = clCreateBufferWithProperties(context, properties, 0, MIB, NULL, NULL);
    cl_ulong address;
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, sizeof address, &address, NULL));
    assert_ok(EXTENSION(clSetKernelArgDevicePointerEXT)(increment, 0, address));
    assert_ok(clReleaseMemObject(buffer));
    expect_refused_with_clone(increment);
}

static void a_freed_entry_of_a_list_stops_a_kernel_that_follows_pointers(void **state) {
    (void)state;
    cl_uint *words = allocate_shared(COARSE, MIB), **table = allocate_shared(FINE, sizeof *table);
    *table = words;
    cl_mem counter = make_counter();
    cl_kernel through = make_increment_through(table), direct = make_increment(counter);
    assert_ok(clSetKernelExecInfo(through, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof words, &words));
    assert_ok(clSetKernelExecInfo(direct, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof words, &words));
    clSVMFree(context, words);
    expect_refused_with_clone(through);
    run_kernel(direct, 1, 0);
    assert_int_equal(read_word(queue, counter, 0), 1);
    clSVMFree(context, table);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_does_not_keep_its_buffer),
        cmocka_unit_test(a_buffer_that_a_command_still_holds_is_used),
        cmocka_unit_test(an_image_is_refused_and_a_sampler_is_copied),
        cmocka_unit_test(recording_and_updating_refuse_a_released_buffer),
        cmocka_unit_test(freed_shared_memory_is_refused),
        cmocka_unit_test(freed_unified_memory_and_device_addresses_are_refused),
        cmocka_unit_test(a_freed_entry_of_a_list_stops_a_kernel_that_follows_pointers),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
