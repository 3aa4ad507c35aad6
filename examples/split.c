// Splits one buffer over every device, from one thread. Each device writes a sub-buffer of its own at the same time as
// the others, and one read of the whole buffer gathers the parts from wherever they are.
#include "common.h"

#include <stdio.h>
#include <stdlib.h>

// A block's size is a multiple of every device's alignment for sub-buffers.
enum { BLOCK = 1024, BLOCKS = 1024, ITEMS = BLOCKS * BLOCK };

// How many steps of the Collatz sequence lead from each number to 1.
static const char SOURCE[] =
    "kernel void collatz(global uint *part) {\n"
    "    uint steps = 0;\n"
    "    for (ulong n = get_global_id(0) + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;\n"
    "    part[get_global_id(0) - get_global_offset(0)] = steps;\n"
    "}\n";

static cl_uint results[ITEMS];

static cl_uint collatz_steps(cl_ulong n) {
    cl_uint steps = 0;
    for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static cl_event launch_part(cl_command_queue queue, cl_kernel kernel, cl_mem whole, size_t first, size_t count) {
    cl_int error;
    cl_buffer_region region = {first * sizeof(cl_uint), count * sizeof(cl_uint)};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    check(error, "clCreateSubBuffer");
    cl_event done;
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &part));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, NULL, 0, NULL, &done));
    CHECK(clFlush(queue));
    CHECK(clReleaseMemObject(part)); // the command keeps it alive
    return done;
}

int main(void) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = find_devices(devices);
    cl_context context = make_context(devices, count);
    cl_kernel kernel = make_kernel(context, SOURCE, "collatz");
    cl_mem whole = make_buffer(context, sizeof results, NULL);

    cl_command_queue queues[MAX_DEVICES] = {0};
    cl_event done[MAX_DEVICES];
    for (size_t i = 0; i < count; i++) {
        size_t first = BLOCKS * i / count * BLOCK, end = BLOCKS * (i + 1) / count * BLOCK;
        printf("%s: numbers %zu to %zu\n", device_name(devices[i]), first + 1, end);
        queues[i] = make_queue(context, devices[i]);
        done[i] = launch_part(queues[i], kernel, whole, first, end - first);
    }
    CHECK(clEnqueueReadBuffer(queues[0], whole, CL_TRUE, 0, sizeof results, results, count, done, NULL));

    size_t wrong = 0;
    for (size_t i = 0; i < ITEMS; i++) wrong += results[i] != collatz_steps(i + 1);
    printf("%s\n", wrong ? "WRONG" : "correct");

    for (size_t i = 0; i < count; i++) {
        CHECK(clReleaseEvent(done[i]));
        CHECK(clReleaseCommandQueue(queues[i]));
    }
    CHECK(clReleaseMemObject(whole));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseContext(context));
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
