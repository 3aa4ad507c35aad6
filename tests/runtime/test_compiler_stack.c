// The compiler's stack in a process whose address space is limited, or whose memory is locked.
#include "language/language.h"
#include "support/child.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

// CUDA and the sanitizers reserve more than any such limit.
static void skip_unless_plain(void) {
    if (__has_feature(address_sanitizer)) skip();
    if (__has_feature(thread_sanitizer)) skip();
}

static void limit(int resource, size_t bytes) { assert_ok(setrlimit(resource, &(struct rlimit){bytes, bytes})); }

// Returns null unless the kernel was built and generated.
static void *compile(void *source) {
    cl_ulong size;
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
    cl_kernel kernel =
        clBuildProgram(program, 0, NULL, "-w", NULL, NULL) ? NULL : clCreateKernel(program, "test", NULL);
    return clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof size, &size, NULL) ? NULL
                                                                                                          : source;
}

static void many_threads_build_under_a_limit(void **state) {
    (void)state;
    skip_unless_plain();
    enum { THREADS = 16 };
    IN_A_CHILD {
        limit(RLIMIT_AS, 4 * GIB);
        assert_true(mmap(NULL, GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_ok(
                pthread_create(&threads[i], NULL, compile, "kernel void test(global float *p) { *p = sin(*p); }"));
        for (int i = 0; i < THREADS; i++) {
            void *result;
            pthread_join(threads[i], &result);
            assert_non_null(result);
        }
    }
}

// Of all that is within the limits, this has been seen to take the most.
static void the_least_stack_holds_the_deepest_expression(void **state) {
    (void)state;
    skip_unless_plain();
    static char source[MIB];
    char *end = stpcpy(source, "kernel void test(global int *out) { int a = 0; ");
    for (int i = 0; i < 50000; i++) end = stpcpy(end, "a++,");
    stpcpy(end, "*out = a; }");
    IN_A_CHILD {
        limit(RLIMIT_DATA, GIB);
        assert_non_null(compile(source));
    }
}

static size_t peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * KIB;
}

static void the_stack_is_not_locked(void **state) {
    (void)state;
    skip_unless_plain();
    if (geteuid()) skip(); // others may lock too little for any build
    IN_A_CHILD {
        assert_non_null(compile("kernel void test(global int *out) { *out = 1; }"));
        size_t before = peak_bytes();
        if (mlockall(MCL_FUTURE)) continue;
        assert_non_null(compile("kernel void test(global int *out) { *out = 2; }"));
        assert_in_range(peak_bytes(), 0, before + 32 * MIB);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_threads_build_under_a_limit),
        cmocka_unit_test(the_least_stack_holds_the_deepest_expression),
        cmocka_unit_test(the_stack_is_not_locked),
    };
    setenv("WEFT_CUDA_DEVICES", "none", true);
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
