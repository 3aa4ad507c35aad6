// Kernel objects, their arguments, and launches.
#include "api/checks.h"

#include <stdio.h>

static const char MIXED[] = "kernel void test(global int *out, constant float4 *in, local int *scratch, int value) {"
                            "    *scratch = value;"
                            "    *out = in ? -1 : *scratch;"
                            "}";

static cl_mem set_mixed_arguments(cl_kernel kernel, cl_int value) {
    cl_mem out = make_buffer(sizeof(cl_int), &(cl_int){0});
    SET_ARG(kernel, 0, out);
    assert_ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    assert_ok(clSetKernelArg(kernel, 2, sizeof(cl_int), NULL));
    SET_ARG(kernel, 3, value);
    return out;
}

static void a_buffer_argument_may_be_null(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    cl_mem out = set_mixed_arguments(kernel, 5), in = make_buffer(16, NULL), none = NULL;
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, &(cl_int){5}, 4);
    SET_ARG(kernel, 1, in);
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, &(cl_int){-1}, 4);
    SET_ARG(kernel, 1, none);
    run_kernel(kernel, 1, 0);
    assert_buffer_holds(out, &(cl_int){5}, 4);
}

static void a_launch_keeps_the_arguments_of_its_time(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    cl_event gate = CREATE(clCreateUserEvent, context);
    cl_mem outs[3];
    for (cl_int i = 0; i < 3; i++) {
        outs[i] = set_mixed_arguments(kernel, 10 + i);
        assert_ok(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    }
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    for (cl_int i = 0; i < 3; i++) assert_buffer_holds(outs[i], &(cl_int){10 + i}, 4);
    assert_ok(clReleaseEvent(gate));
}

static void a_clone_starts_with_the_same_arguments(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    cl_mem out = set_mixed_arguments(kernel, 1);
    cl_kernel clone = CREATE(clCloneKernel, kernel);
    set_mixed_arguments(kernel, 2);
    run_kernel(clone, 1, 1);
    assert_buffer_holds(out, &(cl_int){1}, 4);
    assert_ok(clReleaseKernel(clone));
}

static void each_of_many_kernels_is_found_by_name(void **state) {
    (void)state;
    enum { COUNT = 500, STRIDE = 137 };
    static char source[COUNT * 32];
    for (int i = 0, length = 0; i < COUNT; i++)
        length += snprintf(source + length, sizeof source - length, "kernel void k%d() {}", i * STRIDE % COUNT);
    cl_program program = build_unrecorded(source, NULL);
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i);
        assert_string_equal(STRING_INFO(clGetKernelInfo, kernel_from(program, name), CL_KERNEL_FUNCTION_NAME), name);
    }
    assert_int_equal(FAIL_TO_CREATE(clCreateKernel, program, "k"), CL_INVALID_KERNEL_NAME);
}

static void all_kernels_are_created_at_once(void **state) {
    (void)state;
    cl_program program = build_program("kernel void a() {} void b() {} kernel void c(int x) {}", NULL);
    cl_kernel kernels[2];
    cl_uint count = 0;
    assert_refused(clCreateKernelsInProgram(program, 1, kernels, NULL), CL_INVALID_VALUE, "more than 1");
    assert_ok(clCreateKernelsInProgram(program, 2, kernels, &count));
    assert_int_equal(count, 2);
    assert_string_equal(STRING_INFO(clGetKernelInfo, kernels[1], CL_KERNEL_FUNCTION_NAME), "c");
    assert_int_equal(INFO(cl_uint, clGetKernelInfo, kernels[1], CL_KERNEL_NUM_ARGS), 1);
    assert_ptr_equal(INFO(cl_program, clGetKernelInfo, kernels[0], CL_KERNEL_PROGRAM), program);
    assert_refused(FAIL_TO_CREATE(clCreateKernel, program, "b"), CL_INVALID_KERNEL_NAME, "no kernel named b");
    assert_ok(clReleaseKernel(kernels[0]) | clReleaseKernel(kernels[1]));
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL)); // the refused call left no kernel behind
}

static void arguments_are_described(void **state) {
    (void)state;
    static const struct {
        const char *name, *type;
        cl_kernel_arg_address_qualifier space;
        cl_kernel_arg_type_qualifier qualifier;
    } ARGUMENTS[] = {
        {"out", "int*", CL_KERNEL_ARG_ADDRESS_GLOBAL},
        {"in", "float4*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST},
        {"scratch", "int*", CL_KERNEL_ARG_ADDRESS_LOCAL},
        {"value", "int", CL_KERNEL_ARG_ADDRESS_PRIVATE},
    };
    cl_kernel kernel = kernel_from(build_program(MIXED, "-cl-kernel-arg-info"), "test");
    for (cl_uint i = 0; i < COUNT_OF(ARGUMENTS); i++) {
        assert_string_equal(STRING_INFO(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME), ARGUMENTS[i].name);
        assert_string_equal(STRING_INFO(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME), ARGUMENTS[i].type);
        assert_int_equal(INFO(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                         ARGUMENTS[i].space);
        assert_int_equal(INFO(cl_bitfield, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER),
                         ARGUMENTS[i].qualifier);
    }
}

static void offsets_and_sizes_reach_the_kernel(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel("kernel void test(global int *out) {"
                                    "    out[get_global_id(0) + 8 * get_global_id(1) + 64 * get_global_id(2)] ="
                                    "        get_work_dim() + 10 * get_local_size(1) + 100 * get_global_offset(2);"
                                    "}");
    const size_t offset[] = {1, 2, 3}, global[] = {4, 6, 2}, local[] = {2, 3, 1};
    cl_int expected[8][8][8] = {0};
    cl_mem out = make_buffer(sizeof expected, expected);
    SET_ARG(kernel, 0, out);
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 3, offset, global, local, 0, NULL, NULL));
    for (size_t i = 0; i < 48; i++) expected[3 + i / 24][2 + i / 4 % 6][1 + i % 4] = 333;
    assert_buffer_holds(out, expected, sizeof expected);
}

static void an_empty_range_is_a_command_that_does_nothing(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    cl_mem out = set_mixed_arguments(kernel, 5);
    const size_t *ranges[] = {(size_t[]){0, 1}, (size_t[]){SIZE_MAX, 0}, NULL};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        cl_event event;
        assert_ok(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, ranges[i], NULL, 0, NULL, &event));
        assert_ok(clWaitForEvents(1, &event));
        assert_int_equal(INFO(cl_uint, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_NDRANGE_KERNEL);
        assert_ok(clReleaseEvent(event));
    }
    assert_buffer_holds(out, &(cl_int){0}, 4);
}

static void a_required_size_is_used_and_enforced(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel("__attribute__((reqd_work_group_size(4, 2, 1)))"
                                    "kernel void test(global int *out) {"
                                    "    *out = 10 * get_local_size(0) + get_local_size(1);"
                                    "}");
    size_t required[3], global[] = {8, 8};
    assert_ok(
        clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
    assert_memory_equal(required, ((size_t[]){4, 2, 1}), sizeof required);
    assert_true(INFO(size_t, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE) >= 8);
    assert_contains(STRING_INFO(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,2,1)");
    cl_mem out = make_buffer(4, NULL);
    SET_ARG(kernel, 0, out);
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL));
    assert_buffer_holds(out, &(cl_int){42}, 4);
    assert_refused(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, global, 0, NULL, NULL),
                   CL_INVALID_WORK_GROUP_SIZE, "requires a local size of 4 x 2 x 1");
    assert_refused(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, global, NULL, 0, NULL, NULL),
                   CL_INVALID_WORK_GROUP_SIZE, "dimension 1");
}

static void local_memory_is_usable_up_to_the_limit(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    cl_mem out = set_mixed_arguments(kernel, 5);
    cl_ulong limit = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
    const size_t too_much[] = {limit + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(too_much); i++) {
        assert_ok(clSetKernelArg(kernel, 2, too_much[i], NULL));
        assert_refused(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES, "local memory");
    }
    assert_ok(clSetKernelArg(kernel, 2, limit, NULL));
    assert_int_equal(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE), limit);
    run_kernel(kernel, 1, 1);
    assert_buffer_holds(out, &(cl_int){5}, 4);
}

static void a_bad_argument_leaves_the_old_one(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(MIXED);
    assert_refused(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS, "argument 0 of kernel test");
    cl_context other = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_mem out = set_mixed_arguments(kernel, 5), foreign = CREATE(clCreateBuffer, other, 0, 4, NULL);
    const cl_long value = 6;
    const struct {
        cl_uint index;
        size_t size;
        const void *value;
        cl_int code;
        const char *reason;
    } cases[] = {
        {4, 4, &value, CL_INVALID_ARG_INDEX, "no argument 4"},
        {0, 4, &out, CL_INVALID_ARG_SIZE, "argument 0 of kernel test: a buffer takes 8 bytes"},
        {0, 8, &queue, CL_INVALID_MEM_OBJECT, "in fact the command queue"},
        {0, 8, &foreign, CL_INVALID_CONTEXT, "another context"},
        {2, 4, &value, CL_INVALID_ARG_VALUE, "no value"},
        {3, 8, &value, CL_INVALID_ARG_SIZE, "takes 4 bytes, not 8"},
        {3, 4, NULL, CL_INVALID_ARG_VALUE, "null"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(clSetKernelArg(kernel, cases[i].index, cases[i].size, cases[i].value), cases[i].code,
                       cases[i].reason);
    run_kernel(kernel, 1, 1);
    assert_buffer_holds(out, &(cl_int){5}, 4);
    assert_ok(clReleaseMemObject(foreign) | clReleaseContext(other));
}

static void bad_ranges_are_refused(void **state) {
    (void)state;
    size_t most[3];
    assert_ok(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL));
    const struct {
        cl_uint dimensions;
        size_t offset[3], global[3], local[3];
        cl_int code;
        const char *reason;
    } cases[] = {
        {0, {0}, {1}, {1}, CL_INVALID_WORK_DIMENSION, "not 0"},
        {4, {0}, {1}, {1}, CL_INVALID_WORK_DIMENSION, "not 4"},
        {1, {SIZE_MAX}, {1}, {1}, CL_INVALID_GLOBAL_OFFSET, "overflows"},
        {2, {0}, {SIZE_MAX / 2, 4}, {1, 1}, CL_INVALID_GLOBAL_WORK_SIZE, "number of work-items"},
        {1, {0}, {10}, {4}, CL_INVALID_WORK_GROUP_SIZE, "4 does not divide"},
        {1, {0}, {10}, {0}, CL_INVALID_WORK_GROUP_SIZE, "is zero in dimension 0"},
        {1, {0}, {2 * most[0]}, {2 * most[0]}, CL_INVALID_WORK_ITEM_SIZE, "in dimension 0 exceeds"},
        {2, {0}, {most[0], most[1]}, {most[0], most[1]}, CL_INVALID_WORK_GROUP_SIZE, "a work-group of"},
    };
    cl_kernel kernel = build_kernel("kernel void test() {}");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(clEnqueueNDRangeKernel(queue, kernel, cases[i].dimensions, cases[i].offset, cases[i].global,
                                              cases[i].local, 0, NULL, NULL),
                       cases[i].code, cases[i].reason);
}

struct native_arguments {
    cl_int addend;
    void *numbers; // a cl_mem, which the driver replaces by its address
};

static void CL_CALLBACK add_natively(void *data) {
    const struct native_arguments *arguments = data;
    *(cl_int *)arguments->numbers += arguments->addend;
}

static void CL_CALLBACK note_null(void *data) {
    const struct {
        void *given;
        bool *is_null;
    } *arguments = data;
    *arguments->is_null = !arguments->given;
}

static void a_native_kernels_buffer_may_be_null(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    bool is_null = false;
    void *arguments[] = {NULL, &is_null};
    assert_ok(clEnqueueNativeKernel(queue, note_null, arguments, sizeof arguments, 1, &(cl_mem){NULL},
                                    &(const void *){arguments}, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    assert_true(is_null);
}

static void a_native_kernel_gets_buffers_as_pointers(void **state) {
    (void)state;
    cl_mem buffer = make_buffer(4, &(cl_int){40});
    struct native_arguments arguments = {2, buffer};
    const void *inside = &arguments.numbers, *outside = &arguments + 1;
    cl_int status =
        clEnqueueNativeKernel(queue, add_natively, &arguments, sizeof arguments, 1, &buffer, &inside, 0, NULL, NULL);
    if (device_is_gpu()) {
        assert_refused(status, CL_INVALID_OPERATION, "native kernels");
        return;
    }
    assert_ok(status);
    arguments.addend = 0;
    assert_buffer_holds(buffer, &(cl_int){42}, 4);
    assert_refused(
        clEnqueueNativeKernel(queue, add_natively, &arguments, sizeof arguments, 1, &buffer, &outside, 0, NULL, NULL),
        CL_INVALID_VALUE, "outside the arguments");
    assert_refused(clEnqueueNativeKernel(queue, add_natively, NULL, 4, 0, NULL, NULL, 0, NULL, NULL), CL_INVALID_VALUE,
                   "disagree");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_argument_may_be_null),
        cmocka_unit_test(a_launch_keeps_the_arguments_of_its_time),
        cmocka_unit_test(a_clone_starts_with_the_same_arguments),
        cmocka_unit_test(each_of_many_kernels_is_found_by_name),
        cmocka_unit_test(all_kernels_are_created_at_once),
        cmocka_unit_test(arguments_are_described),
        cmocka_unit_test(offsets_and_sizes_reach_the_kernel),
        cmocka_unit_test(an_empty_range_is_a_command_that_does_nothing),
        cmocka_unit_test(a_required_size_is_used_and_enforced),
        cmocka_unit_test(local_memory_is_usable_up_to_the_limit),
        cmocka_unit_test(a_bad_argument_leaves_the_old_one),
        cmocka_unit_test(bad_ranges_are_refused),
        cmocka_unit_test(a_native_kernels_buffer_may_be_null),
        cmocka_unit_test(a_native_kernel_gets_buffers_as_pointers),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
