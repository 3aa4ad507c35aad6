// The errors and queries of command buffers and mutable dispatch, and what recorded kernels report.
#include "support/command_buffer.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static cl_kernel make_store(void) { return build_kernel("kernel void test(global int *p, int value) { *p = value; }"); }

static cl_uint state_of(cl_command_buffer_khr commands) {
    cl_uint value;
    assert_ok(KHR(GetCommandBufferInfo)(commands, CL_COMMAND_BUFFER_STATE_KHR, sizeof value, &value, NULL));
    return value;
}

static cl_int creation_error(cl_uint count, const cl_command_queue *queues, const cl_properties *properties) {
    cl_int error;
    assert_null(KHR(CreateCommandBuffer)(count, queues, properties, &error));
    return error;
}

static void creation_and_queries(void **state) {
    (void)state;
    const cl_properties flags = CL_COMMAND_BUFFER_FLAGS_KHR;
    assert_int_equal(creation_error(2, (cl_command_queue[]){queue, queue}, NULL), CL_INVALID_VALUE);
    assert_int_equal(creation_error(1, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(creation_error(1, &(cl_command_queue){NULL}, NULL), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(creation_error(1, &queue, (cl_properties[]){1, 0, 0}), CL_INVALID_VALUE);
    assert_int_equal(creation_error(1, &queue, (cl_properties[]){flags, 1 << 5, 0}), CL_INVALID_VALUE);
    assert_int_equal(creation_error(1, &queue, (cl_properties[]){flags, 0, flags, 0, 0}), CL_INVALID_VALUE);
    assert_int_equal(KHR(RetainCommandBuffer)((void *)queue), CL_INVALID_COMMAND_BUFFER_KHR);

    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_properties list[5];
    size_t size;
    assert_ok(KHR(GetCommandBufferInfo)(commands, CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, sizeof list, list, &size));
    assert_int_equal(size, 3 * sizeof *list);
    assert_memory_equal(list, ((cl_properties[]){flags, CL_COMMAND_BUFFER_MUTABLE_KHR, 0}), size);
    assert_int_equal(state_of(commands), CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    assert_int_equal(KHR(EnqueueCommandBuffer)(0, NULL, commands, 0, NULL, NULL), CL_INVALID_OPERATION);
    finalize(commands);
    assert_int_equal(state_of(commands), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    assert_int_equal(KHR(FinalizeCommandBuffer)(commands), CL_INVALID_OPERATION);
    assert_int_equal(RECORD(BarrierWithWaitList, commands), CL_INVALID_OPERATION);
    assert_int_equal(KHR(EnqueueCommandBuffer)(0, &queue, commands, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(KHR(EnqueueCommandBuffer)(0, NULL, commands, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_ok(final_status(replay(queue, commands, NULL)));
    release_commands(commands);
}

static cl_int try_launch(cl_command_buffer_khr commands, cl_kernel kernel, const cl_properties *properties) {
    return KHR(CommandNDRangeKernel)(commands, NULL, properties, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL,
                                     NULL);
}

static void refused_commands_leave_no_trace(void **state) {
    (void)state;
    cl_mem counter = make_counter();
    cl_kernel store = make_store();
    cl_command_buffer_khr commands = begin_commands(make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), 0);
    CommandBarrierWithWaitList *barrier = KHR(CommandBarrierWithWaitList);
    assert_int_equal(barrier(commands, queue, NULL, 0, NULL, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(barrier(commands, NULL, (cl_properties[]){1, 0, 0}, 0, NULL, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(barrier(commands, NULL, NULL, 0, NULL, NULL, &(cl_mutable_command_khr){0}), CL_INVALID_VALUE);
    assert_int_equal(barrier(commands, NULL, NULL, 1, NULL, NULL, NULL), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    for (cl_sync_point_khr point = 0; point < 3; point++)
        assert_int_equal(barrier(commands, NULL, NULL, 1, &point, NULL, NULL), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    assert_int_equal(RECORD(FillBuffer, commands, counter, "x", 1, 0, 5), CL_INVALID_VALUE);
    assert_int_equal(RECORD(CopyBuffer, commands, counter, counter, 0, 1, 2), CL_MEM_COPY_OVERLAP);
    assert_int_equal(try_launch(commands, NULL, NULL), CL_INVALID_KERNEL);
    assert_int_equal(try_launch(commands, store, NULL), CL_INVALID_KERNEL_ARGS);
    SET_ARG(store, 0, counter);
    SET_ARG(store, 1, (cl_int){1});
    const cl_properties asserts[] = {CL_MUTABLE_DISPATCH_ASSERTS_KHR,
                                     CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR, 0};
    assert_int_equal(try_launch(commands, store, asserts), CL_INVALID_VALUE);
    finalize(commands);
    assert_int_equal(KHR(UpdateMutableCommands)(commands, 0, NULL, NULL), CL_INVALID_OPERATION);
    replay(queue, commands, NULL);
    assert_int_equal(read_word(queue, counter, 0), 0);
    release_commands(commands);
}

static void arguments_may_come_later_and_an_update_is_all_or_nothing(void **state) {
    (void)state;
    cl_mem counter = make_counter();
    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr launch = record_items(commands, make_store(), 1, 1);
    assert_int_equal(update_buffer(commands, launch, counter), CL_INVALID_OPERATION);
    finalize(commands);
    assert_ok(update_buffer(commands, launch, counter));
    assert_int_equal(state_of(commands), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
    assert_int_equal(KHR(EnqueueCommandBuffer)(0, NULL, commands, 0, NULL, NULL), CL_INVALID_OPERATION);

    cl_int value = 5;
    struct mutable_dispatch_config good = {launch, 1,
                                           .arguments = &(cl_mutable_dispatch_arg_khr){1, sizeof value, &value}};
    assert_ok(update(commands, good));
    assert_int_equal(state_of(commands), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    value = 6;
    good.global = &(size_t){3};
    const struct {
        struct mutable_dispatch_config config;
        cl_int error;
    } bad[] = {
        {{NULL}, CL_INVALID_MUTABLE_COMMAND_KHR},
        {{launch, .dimensions = 2}, CL_INVALID_OPERATION},
        {{launch, .argument_count = 1}, CL_INVALID_VALUE},
        {{launch, 1, .arguments = &(cl_mutable_dispatch_arg_khr){1, 1, &value}}, CL_INVALID_ARG_SIZE},
        {{launch, 0, 0, 1, .execution_infos = &(cl_mutable_dispatch_exec_info_khr){0}}, CL_INVALID_VALUE},
        {{launch, .local = &(size_t){2}}, CL_INVALID_WORK_GROUP_SIZE},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(
            KHR(UpdateMutableCommands)(commands, 2, (cl_uint[2]){0}, (const void *[]){&good, &bad[i].config}),
            bad[i].error);
    size_t global;
    assert_ok(
        KHR(GetMutableCommandInfo)(launch, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, sizeof global, &global, NULL));
    assert_int_equal(global, 1);
    replay(queue, commands, NULL);
    assert_int_equal(read_word(queue, counter, 0), 5);
    release_commands(commands);
}

static void note_end(cl_mem buffer, void *has_ended) {
    (void)buffer;
    *(bool *)has_ended = true;
}

static void a_launch_that_lacks_arguments_keeps_those_it_has(void **state) {
    (void)state;
    bool has_ended = false;
    cl_mem buffer = clCreateBuffer(context, 0, sizeof(cl_int), NULL, NULL);
    assert_ok(clSetMemObjectDestructorCallback(buffer, note_end, &has_ended));
    cl_kernel kernel = make_store();
    SET_ARG(kernel, 0, buffer);
    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr launch = record_items(commands, kernel, 1, 1);
    finalize(commands);
    assert_ok(clReleaseMemObject(buffer));
    assert_false(has_ended);
    assert_ok(update_buffer(commands, launch, make_counter()));
    assert_true(has_ended);
    release_commands(commands);
}

static void only_what_was_declared_updatable_changes(void **state) {
    (void)state;
    cl_kernel empty = kernel_from(build_program("kernel void test(void) {}", "-cl-std=CL3.0"), "test");
    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr launch;
    const cl_properties fields[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, 0};
    const size_t two = 2, three = 3, four = 4;
    assert_ok(KHR(CommandNDRangeKernel)(commands, NULL, fields, empty, 1, NULL, &two, &two, 0, NULL, NULL, &launch));
    finalize(commands);
    assert_int_equal(update(commands, (struct mutable_dispatch_config){launch, .offset = &two}), CL_INVALID_OPERATION);
    assert_int_equal(update(commands, (struct mutable_dispatch_config){launch, .global = &three}),
                     CL_INVALID_OPERATION);
    assert_ok(update(commands, (struct mutable_dispatch_config){launch, .global = &four}));
    release_commands(commands);
}

// Returns the status of a replay, and what it printed.
static cl_int capture_replay(cl_command_buffer_khr commands, char *text, size_t size) {
    FILE *capture = tmpfile();
    int terminal = dup(STDOUT_FILENO);
    assert_true(capture && terminal >= 0);
    fflush(stdout);
    dup2(fileno(capture), STDOUT_FILENO);
    cl_int status = KHR(EnqueueCommandBuffer)(0, NULL, commands, 0, NULL, NULL) ?: clFinish(queue);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    ssize_t length = pread(fileno(capture), text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    fclose(capture);
    return status;
}

static void kernels_print_in_order_and_a_fault_stops_the_replay(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel("int down(int n) { volatile int kept = n; return n ? down(n - 1) ^ kept : 0; }\n"
                                    "kernel void test(int depth) { printf(\"%d \", down(depth)); }");
    cl_command_buffer_khr commands = begin_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr launches[3];
    for (cl_int depth = 0; depth < 3; depth++) {
        SET_ARG(kernel, 0, depth);
        launches[depth] = record_items(commands, kernel, 1, 0);
    }
    finalize(commands);
    char text[64];
    for (int round = 0; round < 2; round++) {
        assert_ok(capture_replay(commands, text, sizeof text));
        assert_string_equal(text, "0 1 3 ");
    }
    cl_mutable_dispatch_arg_khr too_deep = {0, sizeof(cl_int), &(cl_int){100000000}};
    assert_ok(update(commands, (struct mutable_dispatch_config){launches[0], 1, .arguments = &too_deep}));
    assert_int_equal(capture_replay(commands, text, sizeof text), CL_OUT_OF_RESOURCES);
    assert_lacks(text, "1 3 ");
    release_commands(commands);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creation_and_queries),
        cmocka_unit_test(refused_commands_leave_no_trace),
        cmocka_unit_test(arguments_may_come_later_and_an_update_is_all_or_nothing),
        cmocka_unit_test(a_launch_that_lacks_arguments_keeps_those_it_has),
        cmocka_unit_test(only_what_was_declared_updatable_changes),
        cmocka_unit_test(kernels_print_in_order_and_a_fault_stops_the_replay),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
