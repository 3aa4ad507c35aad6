// A binary of the first release, which holds only bitcode.
#include "language/language.h"
#include "language/released_binary.h"

enum { COUNT = 10 };

static void it_loads_and_runs(void **state) {
    (void)state;
    unsigned char binary[sizeof RELEASED_BINARY - 1];
    memcpy(binary, RELEASED_BINARY, sizeof binary);
    if (device_is_gpu()) memcpy(binary, RELEASED_GPU_HEADER, sizeof RELEASED_GPU_HEADER - 1);
    cl_int error;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &(size_t){sizeof binary},
                                                   (const unsigned char *[]){binary}, NULL, &error);
    assert_ok(error);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_int results[COUNT] = {0};
    run_in_place(kernel_from(program, "test"), results, sizeof results, COUNT, 0);
    for (int i = 0; i < COUNT; i++) assert_int_equal(results[i], i < 7 ? 7 : i);
    assert_ok(clReleaseProgram(program));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_loads_and_runs)};
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
