// Which threads run the CPU device's work. The kernels here watch host memory, which that device uses in place.
#include "support/runtime.h"

#include <fenv.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_uint compute_units(cl_device_id of) {
    cl_uint units = 0;
    clGetDeviceInfo(of, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    return units;
}

static cl_kernel kernel_over(cl_uint *word, const char *source) {
    if (device_is_gpu()) skip();
    cl_mem buffer = make_flagged_buffer(CL_MEM_USE_HOST_PTR, sizeof *word, word);
    cl_kernel kernel = build_kernel(source);
    SET_ARG(kernel, 0, buffer);
    return kernel;
}

static void a_short_launch_runs_at_once(void **state) {
    (void)state;
    static cl_uint word;
    cl_kernel kernel = kernel_over(&word, "kernel void test(global uint *word) { *word = 7; }");
    assert_int_equal(status_of(launch_items(queue, kernel, 0, 1, NULL)), CL_COMPLETE);
    assert_int_equal(word, 7);
}

static void an_enqueue_does_not_wait_for_a_kernel_that_used_to_be_short(void **state) {
    (void)state;
    static cl_uint may_end = 1;
    cl_kernel kernel = kernel_over(&may_end, "kernel void test(global uint *word) { while (!atomic_or(word, 0)); }");
    for (int i = 0; i < 100; i++) run_kernel(kernel, 1, 1);
    may_end = 0;
    cl_event running = launch_items(queue, kernel, 0, 1, NULL);
    cl_int status = status_of(running);
    __atomic_store_n(&may_end, 1, __ATOMIC_SEQ_CST);
    assert_true(status > CL_COMPLETE);
    assert_ok(final_status(running));
}

// Each group ends only once all have started.
static void a_launch_uses_every_compute_unit(void **state) {
    (void)state;
    static cl_uint arrived;
    cl_kernel kernel = kernel_over(&arrived, "kernel void test(global uint *arrived) {\n"
                                             "    atomic_inc(arrived);\n"
                                             "    while (atomic_or(arrived, 0) < get_num_groups(0));\n"
                                             "}");
    run_kernel(kernel, compute_units(device), 1);
    assert_int_equal(arrived, compute_units(device));
}

// OpenCL does not promise this, but single-pass scans rely on it.
static void a_group_may_wait_for_the_one_before(void **state) {
    (void)state;
    static cl_uint turn;
    cl_kernel kernel = kernel_over(&turn, "kernel void test(global uint *turn) {\n"
                                          "    while (atomic_or(turn, 0) < get_group_id(0));\n"
                                          "    atomic_inc(turn);\n"
                                          "}");
    run_kernel(kernel, 1000, 1);
    assert_int_equal(turn, 1000);
}

static void the_callers_rounding_mode_stays_its_own(void **state) {
    (void)state;
    static cl_uint bits = 0x3f800000; // 1.0f
    cl_kernel kernel = kernel_over(&bits, "kernel void test(global float *x) { *x += 0x1p-30f; }");
    fesetround(FE_UPWARD);
    run_kernel(kernel, 1, 1);
    volatile float one = 1, tiny = 0x1p-30F, sum = one + tiny;
    fesetround(FE_TONEAREST);
    assert_int_equal(bits, 0x3f800000);
    assert_true(sum > 1);
}

static int units_on_one_core = -1;

static int count_units_on_one_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    cl_platform_id weft;
    cl_device_id cpu;
    if (sched_setaffinity(0, sizeof cores, &cores) || clGetPlatformIDs(1, &weft, NULL) ||
        clGetDeviceIDs(weft, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL))
        return 0;
    return (int)compute_units(cpu);
}

static void compute_units_follow_the_affinity(void **state) {
    (void)state;
    assert_true(WIFEXITED(units_on_one_core));
    assert_int_equal(WEXITSTATUS(units_on_one_core), 1);
}

int main(int argc, char **argv) {
    // A process counts its cores once.
    if (fork() == 0) _exit(count_units_on_one_core());
    wait(&units_on_one_core);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_launch_runs_at_once),
        cmocka_unit_test(an_enqueue_does_not_wait_for_a_kernel_that_used_to_be_short),
        cmocka_unit_test(a_launch_uses_every_compute_unit),
        cmocka_unit_test(a_group_may_wait_for_the_one_before),
        cmocka_unit_test(the_callers_rounding_mode_stays_its_own),
        cmocka_unit_test(compute_units_follow_the_affinity),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
