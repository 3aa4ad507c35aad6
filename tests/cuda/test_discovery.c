// Which devices the platform finds. It looks once in a process, so each case runs in a child.
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Prints each GPU's compute capability and each CPU, in order.
static int print_devices(void) {
    cl_device_id devices[MAX_DEVICES], first;
    cl_uint count;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &first, NULL) || first != devices[0])
        return EXIT_FAILURE;
    for (cl_uint i = 0; i < count; i++) {
        cl_uint major, minor;
        if (clGetDeviceInfo(devices[i], CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL) ||
            clGetDeviceInfo(devices[i], CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor, NULL))
            dprintf(STDOUT_FILENO, "cpu");
        else
            dprintf(STDOUT_FILENO, "%u.%u ", major, minor);
    }
    return EXIT_SUCCESS;
}

// Whatever the driver prints is part of the child's output, so it has to print nothing.
static void expect_devices(const char *gpus, const char *variable, const char *value, const char *expected) {
    FILE *output = tmpfile();
    assert_non_null(output);
    pid_t child = fork();
    if (!child) {
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(output), STDERR_FILENO);
        unsetenv("WEFT_LOG");
        setenv("CUDA_DOUBLE_GPUS", gpus, true);
        if (variable) setenv(variable, value, true);
        _exit(print_devices());
    }
    int status;
    char printed[1024] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(pread(fileno(output), printed, sizeof printed - 1, 0) >= 0);
    fclose(output);
    assert_string_equal(printed, expected);
    assert_int_equal(status, 0);
}

static void gpus_come_first_in_cudas_order(void **state) {
    (void)state;
    expect_devices("86,50,120", NULL, NULL, "8.6 5.0 12.0 cpu");
}

static void without_a_gpu_the_platform_is_quietly_a_cpu(void **state) {
    (void)state;
    expect_devices("none", NULL, NULL, "cpu");
}

static void a_driver_that_cannot_start_is_ignored(void **state) {
    (void)state;
    expect_devices("90", "CUDA_DOUBLE_INIT_ERROR", "803", "cpu"); // the kernel module is of another version
}

static void a_gpu_that_is_too_old_is_left_out(void **state) {
    (void)state;
    expect_devices("35,52", NULL, NULL, "5.2 cpu");
}

static void a_setting_selects_and_repeats_gpus(void **state) {
    (void)state;
    expect_devices("70,80,90", "WEFT_CUDA_DEVICES", "2,0", "9.0 7.0 cpu");
    expect_devices("70,80,90", "WEFT_CUDA_DEVICES", "1,1", "8.0 8.0 cpu");
    expect_devices("70,80,90", "WEFT_CUDA_DEVICES", "1,7", "8.0 cpu");
    expect_devices("70,80,90", "WEFT_CUDA_DEVICES", "none", "cpu");
    expect_devices("70,80,90", "WEFT_CUDA_DEVICES", "-1", "cpu");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_come_first_in_cudas_order),
        cmocka_unit_test(without_a_gpu_the_platform_is_quietly_a_cpu),
        cmocka_unit_test(a_driver_that_cannot_start_is_ignored),
        cmocka_unit_test(a_gpu_that_is_too_old_is_left_out),
        cmocka_unit_test(a_setting_selects_and_repeats_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
