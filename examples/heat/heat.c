// Heat spreads over a square plate whose edges are held at zero. Each rank has a band of rows, and before each step
// trades its outermost ones with its neighbours. The host enqueues the whole run without waiting for any of it.
//
//   mpirun -n 2 --bind-to none heat [gpu|cpu] [SIDE] [STEPS]
//
// The plate starts as a product of sine waves, which every step only scales, so the exact result is known. The
// checksum is the same on any number of ranks.
#include "common.h"

#include <weft/mpi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A band has a row of halo above and below it. Work-items are numbered by the plate's rows and columns.
static const char *const SOURCE =
    "#define X get_global_id(0)\n"
    "#define Y get_global_id(1)\n"
    "#define SIDE get_global_size(0)\n"
    "#define HERE ((Y - get_global_offset(1) + 1) * SIDE + X)\n"
    "kernel void begin(global float *band, global const float *wave) { band[HERE] = wave[X] * wave[Y]; }\n"
    "kernel void spread(global float *next, global const float *band) {\n"
    "    float left = X > 0 ? band[HERE - 1] : 0, right = X + 1 < SIDE ? band[HERE + 1] : 0;\n"
    "    next[HERE] = 0.5f * band[HERE] + 0.125f * (left + right + band[HERE - SIDE] + band[HERE + SIDE]);\n"
    "}\n"
    "kernel void judge(global const float *band, global const float *wave, global uint *verdict, float scale) {\n"
    "    atomic_max(&verdict[0], as_uint(fabs(band[HERE] - scale * wave[X] * wave[Y])));\n"
    "    atomic_add(&verdict[1], as_uint(band[HERE]) * (uint)(2 * (Y * SIDE + X) + 1));\n"
    "}\n";

enum { HALF_WAVES = 7 };

static int rank, rank_count;
static size_t side = 1024, steps = 500, first_row, rows;
static cl_context context;
static cl_command_queue queue;
static weft_mpi world;

static void CL_CALLBACK print_reason(const char *reason, const void *detail, size_t size, void *data) {
    (void)detail, (void)size, (void)data;
    fprintf(stderr, "%s\n", reason);
}

// The ranks share out the devices of a type.
static cl_device_id choose_device(const char *type) {
    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    cl_device_type wanted = !type                 ? CL_DEVICE_TYPE_DEFAULT
                            : strcmp(type, "cpu") ? CL_DEVICE_TYPE_GPU
                                                  : CL_DEVICE_TYPE_CPU;
    CHECK(clGetDeviceIDs(platform, wanted, MAX_DEVICES, devices, &count));
    return devices[rank % count % MAX_DEVICES];
}

static void run_on_band(cl_kernel kernel, cl_mem first, cl_mem second) {
    CHECK(clSetKernelArg(kernel, 0, sizeof first, &first));
    CHECK(clSetKernelArg(kernel, 1, sizeof second, &second));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, (size_t[]){0, first_row}, (size_t[]){side, rows}, NULL, 0, NULL,
                                 NULL));
}

static double wave_angle(void) { return HALF_WAVES * M_PI / (double)(side + 1); }

// Rank 0 computes it for all.
static cl_mem make_wave(void) {
    float *values = rank == 0 ? malloc(side * sizeof *values) : NULL;
    for (size_t i = 0; values && i < side; i++) values[i] = (float)sin(wave_angle() * (double)(i + 1));
    cl_mem wave = make_buffer(context, side * sizeof *values, values);
    free(values);
    CHECK(weft_mpi_broadcast(queue, wave, 0, side * sizeof(float), 0, world, 0, NULL, NULL));
    return wave;
}

static cl_mem make_band(void) {
    size_t size = (rows + 2) * side * sizeof(float);
    cl_mem band = make_buffer(context, size, NULL);
    CHECK(clEnqueueFillBuffer(queue, band, &(float){0}, sizeof(float), 0, size, 0, NULL, NULL));
    return band;
}

static void exchange_halos(cl_mem band) {
    size_t row = side * sizeof(float);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < rank_count ? rank + 1 : MPI_PROC_NULL;
    weft_mpi_message sends[] = {{band, row, row, above, 0}, {band, rows * row, row, below, 0}};
    weft_mpi_message receives[] = {{band, 0, row, above, 0}, {band, (rows + 1) * row, row, below, 0}};
    CHECK(weft_mpi_exchange(queue, 2, sends, 2, receives, world, 0, NULL, NULL));
}

// Returns the last band.
static cl_mem solve(cl_mem wave) {
    cl_kernel begin = make_kernel(context, SOURCE, "begin"), spread = make_kernel(context, SOURCE, "spread");
    cl_mem bands[] = {make_band(), make_band()};
    run_on_band(begin, bands[0], wave);
    for (size_t step = 0; step < steps; step++) {
        exchange_halos(bands[step % 2]);
        run_on_band(spread, bands[1 - step % 2], bands[step % 2]);
    }
    CHECK(clReleaseKernel(begin));
    CHECK(clReleaseKernel(spread));
    CHECK(clReleaseMemObject(bands[1 - steps % 2]));
    return bands[steps % 2];
}

struct verdict {
    float error; // compared by its bits, so that a NaN is the greatest
    cl_uint checksum;
};

static struct verdict judge(cl_mem band, cl_mem wave) {
    struct verdict verdict = {0};
    float scale = (float)pow(0.5 + 0.5 * cos(wave_angle()), (double)steps);
    cl_mem totals = make_buffer(context, sizeof verdict, &verdict);
    cl_kernel kernel = make_kernel(context, SOURCE, "judge");
    CHECK(clSetKernelArg(kernel, 2, sizeof totals, &totals));
    CHECK(clSetKernelArg(kernel, 3, sizeof scale, &scale));
    run_on_band(kernel, band, wave);
    CHECK(weft_mpi_allreduce(queue, totals, 0, 1, MPI_UINT32_T, MPI_MAX, world, 0, NULL, NULL));
    CHECK(weft_mpi_allreduce(queue, totals, sizeof(float), 1, MPI_UINT32_T, MPI_SUM, world, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, totals, CL_TRUE, 0, sizeof verdict, &verdict, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(totals));
    return verdict;
}

static void read_arguments(int argc, char **argv) {
    long wanted_side = argc > 2 ? strtol(argv[2], NULL, 10) : (long)side;
    long wanted_steps = argc > 3 ? strtol(argv[3], NULL, 10) : (long)steps;
    if ((argc > 1 && strcmp(argv[1], "gpu") && strcmp(argv[1], "cpu")) || wanted_side < rank_count ||
        wanted_steps < 1) {
        fprintf(stderr, "usage: heat [gpu|cpu] [SIDE] [STEPS], with at least one row for each rank\n");
        exit(EXIT_FAILURE);
    }
    side = wanted_side;
    steps = wanted_steps;
    first_row = side * rank / rank_count;
    rows = side * (rank + 1) / rank_count - first_row;
}

int main(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    read_arguments(argc, argv);
    cl_device_id device = choose_device(argc > 1 ? argv[1] : NULL);
    context = make_context(&device, 1);
    queue = make_queue(context, device);
    CHECK(weft_mpi_create(MPI_COMM_WORLD, context, print_reason, NULL, &world));

    double start = now();
    cl_mem wave = make_wave(), band = solve(wave);
    struct verdict verdict = judge(band, wave);
    CHECK(weft_mpi_free(world));
    int is_right = verdict.error < 1e-5 + 1e-7 * (double)steps;
    if (rank == 0)
        printf("%s, %d ranks: %zu steps in %.2f s, error %.1e, checksum %08x: %s\n", device_name(device), rank_count,
               steps, now() - start, verdict.error, verdict.checksum, is_right ? "correct" : "WRONG");

    CHECK(clReleaseMemObject(band));
    CHECK(clReleaseMemObject(wave));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
