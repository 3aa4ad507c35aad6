// What the CPU device takes of the process's address space and mappings, on 64 cores under `ulimit -v` of 4 GiB.
#include "support/runtime.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <weft/host_functions.h>

enum { CORES = 64, PAGE = 4096 };

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

// ---- Stacks ----

// The C library puts this into every thread's stack.
_Thread_local char large_variable[2 * MIB];

// Each group ends only once all have started.
static void use_every_worker(void) {
    cl_mem arrived = make_counter();
    cl_kernel kernel = build_kernel("kernel void test(global uint *arrived) {\n"
                                    "    atomic_inc(arrived);\n"
                                    "    while (atomic_or(arrived, 0) < get_num_groups(0));\n"
                                    "}");
    SET_ARG(kernel, 0, arrived);
    run_kernel(kernel, CORES, 1);
    assert_int_equal(read_word(queue, arrived, 0), CORES);
}

static void expect_room(size_t size) {
    void *volatile block = malloc(size);
    assert_non_null(block);
    free(block);
}

static void the_workers_leave_most_to_the_application(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) use_every_worker();
    expect_room(3 * GIB);
}

// From the top down, so that it meets a guard page.
static cl_uint use_stack(void) {
    volatile char frame[7 * MIB];
    cl_uint pages = 0;
    for (size_t end = sizeof frame; end; end -= PAGE) frame[end - 1] = 1;
    for (size_t end = sizeof frame; end; end -= PAGE) pages += frame[end - 1];
    return pages;
}

static void a_host_function_has_an_ordinary_stack(void **state) {
    (void)state;
    clRegisterHostFunctionWEFT_fn add =
        clGetExtensionFunctionAddressForPlatform(platform, "clRegisterHostFunctionWEFT");
    assert_ok(add(context, "use_stack", (cl_host_function_weft)use_stack));
    cl_mem total = make_counter();
    cl_kernel kernel = build_kernel("uint use_stack(void);\n"
                                    "kernel void test(global uint *total) { atomic_add(total, use_stack()); }");
    SET_ARG(kernel, 0, total);
    run_kernel(kernel, 4, 1);
    assert_int_equal(read_word(queue, total, 0), 4 * 7 * MIB / PAGE);
}

static void CL_CALLBACK run_natively(void *arguments) { **(cl_uint **)arguments = use_stack(); }

static void a_native_kernel_has_an_ordinary_stack(void **state) {
    (void)state;
    cl_uint pages = 0, *result = &pages;
    assert_ok(clEnqueueNativeKernel(queue, run_natively, &result, sizeof result, 0, NULL, NULL, 0, NULL, NULL));
    assert_ok(clFinish(queue));
    assert_int_equal(pages, 7 * MIB / PAGE);
}

// It takes 12 MiB of the 16 that are set below.
static void deep_recursion_gets_its_stack(void **state) {
    (void)state;
    cl_mem total = make_counter();
    cl_kernel kernel = build_kernel("uint descend(uint depth) {\n"
                                    "    volatile uint frame[1024];\n"
                                    "    frame[depth % 1024] = 1;\n"
                                    "    return depth ? descend(depth - 1) + frame[depth % 1024] : 0;\n"
                                    "}\n"
                                    "kernel void test(global uint *total) { atomic_add(total, descend(3000)); }");
    SET_ARG(kernel, 0, total);
    run_kernel(kernel, CORES, 1);
    assert_int_equal(read_word(queue, total, 0), CORES * 3000);
    expect_room(2 * GIB);
}

// ---- Code ----

struct mappings {
    size_t count, executable_bytes;
};

static struct mappings read_mappings(void) {
    struct mappings mappings = {0};
    FILE *file = fopen("/proc/self/maps", "r");
    assert_non_null(file);
    for (char line[PAGE], *at; fgets(line, sizeof line, file); mappings.count++) {
        size_t start = strtoul(line, &at, 16), end = strtoul(at + 1, &at, 16);
        assert_true(strncmp(at, " rwx", 4) != 0);
        if (!strncmp(at, " r-x", 4)) mappings.executable_bytes += end - start;
    }
    fclose(file);
    return mappings;
}

static void kernels_share_mappings_and_give_them_back(void **state) {
    (void)state;
    enum { PROGRAMS = 600 };
    static const char SOURCE[] = "kernel void test(global float *x) { *x += 0.5f; }";
    static cl_program programs[PROGRAMS];
    cl_float sum = 0;
    cl_mem buffer = make_buffer(sizeof sum, &sum);
    struct mappings before = read_mappings();
    // The second round fills the holes that the first leaves.
    for (int step = 1; step <= 2; step++) {
        for (int i = 0; i < PROGRAMS; i += step) {
            assert_ok(clBuildProgram(programs[i] = program_of(SOURCE), 0, NULL, NULL, NULL, NULL));
            const struct owned *mark = mark_objects();
            cl_kernel kernel = kernel_from(programs[i], "test");
            SET_ARG(kernel, 0, buffer);
            run_kernel(kernel, 1, 1);
            release_objects_since(mark);
        }
        for (int i = 0; i < PROGRAMS; i += 2) assert_ok(clReleaseProgram(programs[i]));
        assert_in_range(read_mappings().executable_bytes, 0, before.executable_bytes + 3 * MIB);
        if (!IS_SANITIZED) assert_in_range(read_mappings().count, 0, before.count + PROGRAMS / 10);
    }
    for (int i = 1; i < PROGRAMS; i += 2) assert_ok(clReleaseProgram(programs[i]));
    assert_in_range(read_mappings().executable_bytes, 0, before.executable_bytes);
    read_buffer(buffer, &sum, sizeof sum);
    assert_true(sum == 0.75F * PROGRAMS);
}

int main(int argc, char **argv) {
    char cache[] = "/tmp/weft-test-XXXXXX";
    if (!mkdtemp(cache)) return EXIT_FAILURE;
    setenv("WEFT_CACHE", cache, true);
    setenv("WEFT_TEST_DEVICE", "cpu", true);
    setenv("WEFT_CPU_THREADS", "64", true);
    setenv("WEFT_STACK_SIZE", "16777216", true);
    setenv("WEFT_VARIANTS", "off", true);
    // A sanitizer takes terabytes.
    if (!IS_SANITIZED) setrlimit(RLIMIT_AS, &(struct rlimit){4 * GIB, 4 * GIB});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_share_mappings_and_give_them_back),
        cmocka_unit_test(the_workers_leave_most_to_the_application),
        cmocka_unit_test(a_host_function_has_an_ordinary_stack),
        cmocka_unit_test(a_native_kernel_has_an_ordinary_stack),
        cmocka_unit_test(deep_recursion_gets_its_stack),
    };
    int status = RUN_ON_EACH_DEVICE(tests, argc, argv);
    remove_tree(cache);
    return status;
}
