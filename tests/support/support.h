// What the tests share. A test program lists its cmocka tests and hands them to RUN_ON_EACH_DEVICE.
//
// The helpers fail the running test on any error. Objects that they return are released when the test ends.
#pragma once

#include "base/common.h"
#include "base/opencl.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_DEVICES = 32 };

// The device under test, with a context and an in-order queue that are fresh for each test.
extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

// Runs the tests on each of Weft's devices, and fails if the platform is not Weft. The program's first argument, if
// there is one, is a pattern that selects tests by name. WEFT_TEST_DEVICE=cpu or gpu selects devices.
int run_on_each_device(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
#define RUN_ON_EACH_DEVICE(tests, argc, argv) run_on_each_device(tests, COUNT_OF(tests), argc, argv)

#define assert_ok(call) assert_int_equal((cl_int)(call), CL_SUCCESS)

bool device_is_gpu(void);

// The last message that the context's callback received, or "".
const char *last_reason(void);
void CL_CALLBACK keep_reason(const char *message, const void *detail, size_t size, void *data);

// The first also records the source, for tests/cuda to assemble.
cl_program build_program(const char *source, const char *options);
cl_program build_unrecorded(const char *source, const char *options);

cl_kernel kernel_from(cl_program program, const char *name);

// The kernel named `test` of a program built without options.
cl_kernel build_kernel(const char *source);

// A read-write buffer, with a copy of `content` unless that is null.
cl_mem make_buffer(size_t size, const void *content);
cl_command_queue make_queue(cl_command_queue_properties properties);
void read_buffer(cl_mem buffer, void *content, size_t size);

#define SET_ARG(kernel, index, value) assert_ok(clSetKernelArg(kernel, index, sizeof(__typeof__(value)), &(value)))

// Runs a one-dimensional range and waits for it. A `local` of 0 leaves the choice to the driver.
void run_kernel(cl_kernel kernel, size_t global, size_t local);
