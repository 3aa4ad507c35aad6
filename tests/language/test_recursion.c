// Recursive functions, and the fault that ends one that goes too deep.
#include "language/language.h"

static void direct_and_mutual_recursion(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(
        int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); } bool is_odd(int n);
        bool is_even(int n) { return n == 0 || is_odd(n - 1); } bool is_odd(int n) {
            return n != 0 && is_even(n - 1);
        } kernel void test(global int *out) {
            int i = get_global_id(0);
            out[i] = is_even(i) ? fibonacci(i) : -fibonacci(i);
        }));
    cl_int out[16] = {0};
    run_in_place(kernel, out, sizeof out, COUNT_OF(out), 0);
    for (int i = 0, current = 0, next = 1; i < (int)COUNT_OF(out); i++, next += current, current = next - current)
        assert_int_equal(out[i], i % 2 ? -current : current);
}

static void recursive_functions_see_the_work_item_and_every_memory(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(
        typedef struct { int depth, sum; } state; state descend(state from, local int *shared, int *calls) {
            ++*calls;
            mem_fence(CLK_LOCAL_MEM_FENCE);
            if (!from.depth--) return from;
            from.sum += get_global_id(0) + get_num_groups(0) + shared[3 - get_local_id(0)];
            return descend(from, shared, calls);
        } kernel void test(global int *out) {
            local int shared[4];
            shared[get_local_id(0)] = 100 * get_local_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            int calls = 0;
            int sum = descend((state){3, 0}, shared, &calls).sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = sum + 10000 * calls;
        }));
    cl_int out[8] = {0};
    run_in_place(kernel, out, sizeof out, COUNT_OF(out), 4);
    for (int i = 0; i < 8; i++) assert_int_equal(out[i], 40000 + 3 * (i + 2 + 100 * (3 - i % 4)));
}

static void overflow_fails_the_event_and_nothing_else(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(
        uint leaves(uint depth) {
            return depth ? leaves(depth - 1) + leaves(depth - 1) : 1;
        } kernel void test(global uint * out, uint depth) {
            uint count = leaves(get_global_id(0) == 5 ? depth : 1);
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[get_global_id(0)] = count;
        }));
    cl_uint out[64] = {0};
    cl_mem buffer = make_buffer(sizeof out, out);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, (cl_uint){1000000000});
    cl_event event;
    assert_ok(clEnqueueNDRangeKernel(make_queue(0), kernel, 1, NULL, &(size_t){64}, &(size_t){64}, 0, NULL, &event));
    assert_int_equal(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_ok(clReleaseEvent(event));

    SET_ARG(kernel, 1, (cl_uint){10});
    run_in_place(kernel, out, sizeof out, 64, 64);
    assert_int_equal(out[5], 1024);
    assert_int_equal(out[6], 2);
}

static void a_barrier_inside_recursion_is_refused(void **state) {
    (void)state;
    const char *source = "void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }\n"
                         "void again(int n) { wait(); if (n) again(n - 1); }\n"
                         "kernel void test(int n) { again(n); }";
    assert_contains(failed_build(source, NULL), "<source>:2: error: recursive function 'again' reaches a barrier");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_and_mutual_recursion),
        cmocka_unit_test(recursive_functions_see_the_work_item_and_every_memory),
        cmocka_unit_test(overflow_fails_the_event_and_nothing_else),
        cmocka_unit_test(a_barrier_inside_recursion_is_refused),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
