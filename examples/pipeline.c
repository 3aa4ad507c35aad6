// Streams chunks through write, kernel and read on the default device, with one in-order queue and no events. Weft sees
// that the chunks are independent, and overlaps one's upload with another's kernel and a third's download.
//
// Run it with WEFT_TRACE=trace.json and open the file in Perfetto to see that happen.
#include "common.h"

#include <stdio.h>
#include <stdlib.h>

enum { CHUNKS = 16, ITEMS = 1 << 21, CHUNK_SIZE = ITEMS * sizeof(cl_uint), PASSES = 2 };

static const char SOURCE[] = "kernel void advance(global uint *data) {\n"
                             "    size_t i = get_global_id(0);\n"
                             "    data[i] = 3 * data[i] + 1;\n"
                             "}\n";

static cl_uint data[CHUNKS][ITEMS];

static double stream(cl_command_queue queue, cl_kernel kernel, const cl_mem buffers[CHUNKS]) {
    double start = now();
    for (int i = 0; i < CHUNKS; i++) {
        CHECK(clEnqueueWriteBuffer(queue, buffers[i], CL_FALSE, 0, CHUNK_SIZE, data[i], 0, NULL, NULL));
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[i]));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(queue, buffers[i], CL_FALSE, 0, CHUNK_SIZE, data[i], 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
    return now() - start;
}

static size_t count_wrong(void) {
    size_t wrong = 0;
    for (cl_uint chunk = 0; chunk < CHUNKS; chunk++) {
        for (cl_uint i = 0; i < ITEMS; i++) {
            cl_uint expected = chunk * ITEMS + i;
            for (int pass = 0; pass < PASSES; pass++) expected = 3 * expected + 1;
            wrong += data[chunk][i] != expected;
        }
    }
    return wrong;
}

int main(void) {
    cl_device_id devices[MAX_DEVICES];
    find_devices(devices);
    cl_context context = make_context(devices, 1);
    cl_command_queue queue = make_queue(context, devices[0]);
    cl_kernel kernel = make_kernel(context, SOURCE, "advance");
    cl_mem buffers[CHUNKS];
    for (cl_uint chunk = 0; chunk < CHUNKS; chunk++) {
        buffers[chunk] = make_buffer(context, CHUNK_SIZE, NULL);
        for (cl_uint i = 0; i < ITEMS; i++) data[chunk][i] = chunk * ITEMS + i;
    }

    double seconds = 0; // of the last pass: the first also generates the code and allocates
    for (int pass = 0; pass < PASSES; pass++) seconds = stream(queue, kernel, buffers);
    size_t wrong = count_wrong();
    printf("%s: %s, %.2f ms, %.1f GB/s each way\n", device_name(devices[0]), wrong ? "WRONG" : "correct", 1e3 * seconds,
           1e-9 * sizeof data / seconds);

    for (int i = 0; i < CHUNKS; i++) CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
