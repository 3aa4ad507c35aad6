// Multiplies two matrices on every device, checks each product against the host's, and prints the speed.
#include "common.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1024, TILE = 16 };

// Each work-group computes one tile of the product, from tiles of the factors that it stages in local memory.
static const char SOURCE[] =
    "#define TILE 16\n"
    "kernel void multiply(global const float *a, global const float *b, global float *product) {\n"
    "    local float tile_a[TILE][TILE], tile_b[TILE][TILE];\n"
    "    int x = get_local_id(0), y = get_local_id(1);\n"
    "    int column = get_global_id(0), row = get_global_id(1), n = get_global_size(0);\n"
    "    float sum = 0;\n"
    "    for (int start = 0; start < n; start += TILE) {\n"
    "        tile_a[y][x] = a[row * n + start + x];\n"
    "        tile_b[y][x] = b[(start + y) * n + column];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    product[row * n + column] = sum;\n"
    "}\n";

static float a[N][N], b[N][N], expected[N][N], product[N][N];

// The factors are small integers, so that every sum is exact and any device has to give the very same product.
static void prepare(void) {
    for (int row = 0; row < N; row++) {
        for (int column = 0; column < N; column++) {
            a[row][column] = (float)((row * 7 + column * 3) % 19 - 9);
            b[row][column] = (float)((row * 5 + column * 11) % 23 - 11);
        }
    }
    for (int row = 0; row < N; row++)
        for (int k = 0; k < N; k++)
            for (int column = 0; column < N; column++) expected[row][column] += a[row][k] * b[k][column];
}

static bool product_is_correct(void) {
    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++)
            if (product[row][column] != expected[row][column]) return false;
    return true;
}

static double timed_launch(cl_command_queue queue, cl_kernel kernel) {
    double start = now();
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){N, N}, (size_t[]){TILE, TILE}, 0, NULL, NULL));
    CHECK(clFinish(queue));
    return now() - start;
}

// Leaves the result in `product`, and returns the seconds that the kernel took.
static double multiply_on(cl_device_id device) {
    cl_context context = make_context(&device, 1);
    cl_command_queue queue = make_queue(context, device);
    cl_kernel kernel = make_kernel(context, SOURCE, "multiply");
    cl_mem buffers[3] = {make_buffer(context, sizeof a, a), make_buffer(context, sizeof b, b),
                         make_buffer(context, sizeof product, NULL)};
    for (cl_uint i = 0; i < 3; i++) CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));

    timed_launch(queue, kernel); // the first launch also generates the code and moves the data
    double seconds = timed_launch(queue, kernel);
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof product, product, 0, NULL, NULL));

    for (int i = 0; i < 3; i++) CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    return seconds;
}

int main(void) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = find_devices(devices);
    prepare();
    printf("Multiplying two %d x %d matrices\n", N, N);
    int status = EXIT_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        double seconds = multiply_on(devices[i]);
        bool correct = product_is_correct();
        printf("%s: %s, %.2f ms, %.1f GFLOP/s\n", device_name(devices[i]), correct ? "correct" : "WRONG", 1e3 * seconds,
               2e-9 * N * N * N / seconds);
        if (!correct) status = EXIT_FAILURE;
    }
    return status;
}
