// The settings that no other test uses. A process reads them once, so all are set before its first call.
#include "language/language.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char folder[] = "/tmp/weft dump XXXXXX";

// Empties the folder of dumps, and returns whether one of them held the text.
static bool was_dumped(const char *text) {
    static char content[1 << 20];
    char pattern[sizeof folder + 2];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    bool found = false;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        int file = open(files.gl_pathv[i], O_RDONLY);
        ssize_t length = read(file, content, sizeof content);
        found |= length > 0 && memmem(content, length, text, strlen(text));
        close(file);
        unlink(files.gl_pathv[i]);
    }
    globfree(&files);
    return found;
}

static void the_platform_takes_another_vendor(void **state) {
    (void)state;
    char vendor[64];
    assert_ok(clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL));
    assert_string_equal(vendor, "NVIDIA Corporation");
}

static void the_cpu_takes_a_number_of_threads(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    cl_uint units = 0;
    assert_ok(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    assert_int_equal(units, 3);
}

static void the_log_gives_reasons(void **state) {
    (void)state;
    int capture = memfd_create("log", 0), original = dup(STDERR_FILENO);
    dup2(capture, STDERR_FILENO);
    clGetContextInfo(context, 0x9999, 0, NULL, NULL);
    dup2(original, STDERR_FILENO);
    char log[256] = "";
    assert_true(pread(capture, log, sizeof log - 1, 0) > 0);
    assert_string_equal(log, "weft: clGetContextInfo: unknown query 0x9999\n");
    close(capture);
    close(original);
}

// It needs more than the default.
static void the_stack_takes_another_size(void **state) {
    (void)state;
    const char *source = SOURCE(
        int down(int n) {
            volatile int frame[16];
            frame[n & 15] = n;
            return n ? down(n - 1) + (frame[n & 15] == n) : 0;
        } kernel void test(global int *out) { *out = down(*out + 200); });
    assert_int_equal(result_of(source, ""), 200);
}

// Rows start at every alignment, and end in part of a chunk.
static void stores_go_round_the_cache_unless_they_overwrite_an_input(void **state) {
    (void)state;
    if (device_is_gpu()) skip();
    enum { COUNT = 1000, ROOM = 1024 };
    cl_int values[ROOM], results[ROOM];
    for (int i = 0; i < ROOM; i++) values[i] = i;
    cl_mem in = make_buffer(sizeof values, values), out = make_buffer(sizeof values, values);
    const char *source = SOURCE(kernel void test(global int *out, global const int *in, int shift) {
        int i = get_global_id(0);
        if (i < 1000) out[i + shift] = -in[i];
    });
    cl_kernel kernel = kernel_from(build_program(source, "-weft-cpu-width=16"), "test");
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, in);
    for (cl_int shift = 0; shift <= 16; shift++) {
        SET_ARG(kernel, 2, shift);
        run_kernel(kernel, ROOM, 64);
        read_buffer(out, results, sizeof results);
        for (int i = shift; i < ROOM; i++) assert_int_equal(results[i], i < COUNT + shift ? shift - i : i);
    }
    assert_true(was_dumped("!nontemporal"));

    SET_ARG(kernel, 0, in);
    SET_ARG(kernel, 2, (cl_int){0});
    run_kernel(kernel, ROOM, 64);
    assert_false(was_dumped("!nontemporal"));
}

int main(int argc, char **argv) {
    if (!mkdtemp(folder)) return 1;
    setenv("WEFT_DUMP", folder, true);
    setenv("WEFT_LOG", "error", true);
    setenv("WEFT_PLATFORM_NAME", "NVIDIA CUDA", true); // run_on_each_device checks it
    setenv("WEFT_PLATFORM_VENDOR", "NVIDIA Corporation", true);
    setenv("WEFT_CPU_THREADS", "3", true);
    setenv("WEFT_CPU_STREAMING", "4096", true);
    setenv("WEFT_STACK_SIZE", "65536", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_platform_takes_another_vendor),
        cmocka_unit_test(the_cpu_takes_a_number_of_threads),
        cmocka_unit_test(the_log_gives_reasons),
        cmocka_unit_test(the_stack_takes_another_size),
        cmocka_unit_test(stores_go_round_the_cache_unless_they_overwrite_an_input),
    };
    int failures = RUN_ON_EACH_DEVICE(tests, argc, argv);
    was_dumped("");
    rmdir(folder);
    return failures;
}
