#include "fuzz/execute.h"

#include "base/opencl.h"
#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_SIZE = 4096, GUARD_SIZE = 1 << 20 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int error, const char *action) {
    if (error == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: error %d\n", action, error);
    exit(EXIT_FAILURE);
}

void open_device(void) {
    cl_platform_id platform;
    cl_int error;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "find a CPU device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "create a context");
    queue = clCreateCommandQueue(context, device, 0, &error);
    check(error, "create a queue");
}

static cl_kernel build_kernel(const char *source, unsigned width) {
    char options[64] = "-w";
    if (width != AUTOMATIC_WIDTH) snprintf(options, sizeof options, "-w -weft-cpu-width=%u", width);
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    check(error, "create the program");
    if ((error = clBuildProgram(program, 1, &device, options, NULL, NULL))) {
        static char log[1 << 20];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "%.2000s\n", log);
    }
    check(error, "build the program");
    cl_kernel kernel = clCreateKernel(program, "test", &error);
    check(error, "create the kernel");
    clReleaseProgram(program);
    return kernel;
}

// ---- Buffers ----

// Whole pages, so that the driver has no reason to work on an aligned copy.
struct buffer {
    cl_mem memory;
    char *pages;
    size_t size;
    cl_int start;
};

static double random_real(uint64_t bits) {
    static const double specials[] = {0.0, -0.0, 1e-40, -1e30, INFINITY, NAN};
    return bits % 64 ? (int16_t)(bits >> 8) / 1000.0 : specials[(bits >> 8) % COUNT_OF(specials)];
}

static void fill(char *pages, size_t size, enum element element, uint64_t random) {
    size_t step = element_size(element);
    for (char *at = pages; at < pages + size; at += step) {
        uint64_t bits = random_bits(&random);
        if (element == FLOAT)
            *(float *)at = (float)random_real(bits);
        else if (element == DOUBLE)
            *(double *)at = random_real(bits);
        else
            memcpy(at, &(uint64_t){random_bits(&random) >> (bits % 4 ? 0 : 61)}, step);
    }
}

static struct buffer make_buffer(const struct trial *trial, const struct launch *launch, unsigned index,
                                 enum side side) {
    struct type type = trial->records[index];
    size_t records = index == RESULTS ? volume(launch->global) : index == COUNTERS ? COUNTER_COUNT : (size_t)launch->n;
    size_t used = records * type.lanes * element_size(type.element);
    struct buffer buffer = {.size = round_up(used, PAGE_SIZE)};
    if (side == HIGH_SIDE) buffer.start = (buffer.size - used) / element_size(type.element);

    char *region = mmap(NULL, buffer.size + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(region == MAP_FAILED, "map memory");
    buffer.pages = region + GUARD_SIZE;
    check(mprotect(buffer.pages, buffer.size, PROT_READ | PROT_WRITE), "open pages");
    fill(buffer.pages, buffer.size, type.element, trial->seed * BUFFER_COUNT + index);
    bool is_input = index < OUTPUT_0;
    if (is_input) check(mprotect(buffer.pages, buffer.size, PROT_READ), "protect pages");

    cl_int error;
    cl_mem_flags access = is_input ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    buffer.memory = clCreateBuffer(context, access | CL_MEM_USE_HOST_PTR, buffer.size, buffer.pages, &error);
    check(error, "create a buffer");
    return buffer;
}

static void free_buffer(const struct buffer *buffer) {
    clReleaseMemObject(buffer->memory);
    munmap(buffer->pages - GUARD_SIZE, buffer->size + 2 * GUARD_SIZE);
}

static struct blob read_pages(const struct buffer *buffer, enum element element) {
    char *copy = malloc(buffer->size);
    check(clEnqueueReadBuffer(queue, buffer->memory, CL_TRUE, 0, buffer->size, copy, 0, NULL, NULL), "read a buffer");
    for (char *at = copy; at < copy + buffer->size; at += element_size(element)) {
        if (element == FLOAT && isnan(*(float *)at)) *(float *)at = NAN;
        if (element == DOUBLE && isnan(*(double *)at)) *(double *)at = NAN;
    }
    return (struct blob){copy, buffer->size};
}

// ---- Runs ----

static void set_arguments(cl_kernel kernel, const struct launch *launch, const struct buffer *buffers) {
    const cl_uint numbers[] = {launch->n, launch->reach, launch->edge};
    cl_uint next = 0;
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        check(clSetKernelArg(kernel, next++, sizeof(cl_mem), &buffers[i].memory), "pass a buffer");
    for (unsigned i = 0; i < COUNT_OF(numbers); i++)
        check(clSetKernelArg(kernel, next++, sizeof(cl_uint), &numbers[i]), "pass a number");
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        check(clSetKernelArg(kernel, next++, sizeof(cl_int), &buffers[i].start), "pass a start");
}

static void run(const struct trial *trial, cl_kernel kernel, unsigned number, enum side side, struct outcome *outcome) {
    const struct launch *launch = &trial->launches[number];
    struct buffer buffers[BUFFER_COUNT];
    for (unsigned i = 0; i < BUFFER_COUNT; i++) buffers[i] = make_buffer(trial, launch, i, side);
    set_arguments(kernel, launch, buffers);

    cl_event event;
    const size_t *local = launch->local[0] ? launch->local : NULL;
    check(clEnqueueNDRangeKernel(queue, kernel, trial->dimensions, launch->offset, launch->global, local, 0, NULL,
                                 &event),
          "launch the kernel");
    check(clWaitForEvents(1, &event), "run the kernel");
    clReleaseEvent(event);

    for (unsigned i = OUTPUT_0; i < BUFFER_COUNT; i++)
        outcome->snapshots[outcome->count++] =
            (struct snapshot){read_pages(&buffers[i], trial->records[i].element), number, i, buffers[i].start};
    for (unsigned i = 0; i < BUFFER_COUNT; i++) free_buffer(&buffers[i]);
}

struct outcome execute(const struct trial *trial, unsigned width) {
    struct outcome outcome = {0};
    cl_kernel kernel = build_kernel(text_string(&trial->source), width);
    for (unsigned launch = 0; launch < trial->launch_count; launch++)
        for (enum side side = LOW_SIDE; side < SIDE_COUNT; side++) run(trial, kernel, launch, side, &outcome);
    clReleaseKernel(kernel);
    return outcome;
}

// ---- Outcomes ----

static uint64_t element_at(const struct snapshot *snapshot, size_t index, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, (char *)snapshot->pages.data + index * size, size);
    return bits;
}

bool outcomes_differ(const struct trial *trial, const struct outcome *got, const struct outcome *expected,
                     struct text *description) {
    for (unsigned i = 0; i < expected->count; i++) {
        const struct snapshot *ours = &got->snapshots[i], *theirs = &expected->snapshots[i];
        if (!memcmp(ours->pages.data, theirs->pages.data, ours->pages.size)) continue;
        size_t size = element_size(trial->records[ours->buffer].element), at = 0;
        while (element_at(ours, at, size) == element_at(theirs, at, size)) at++;
        text_printf(description, "launch %u left %s[%td] = %#" PRIx64 ", not %#" PRIx64, ours->launch,
                    buffer_names[ours->buffer], (ptrdiff_t)(at - ours->start), element_at(ours, at, size),
                    element_at(theirs, at, size));
        return true;
    }
    return false;
}

uint64_t outcome_checksum(const struct outcome *outcome) {
    uint64_t sum = 0;
    for (const struct snapshot *each = outcome->snapshots; each < outcome->snapshots + outcome->count; each++)
        for (size_t i = 0; i < each->pages.size / sizeof sum; i++)
            sum = random_bits(&(uint64_t){sum ^ element_at(each, i, sizeof sum)});
    return sum;
}

void free_outcome(struct outcome *outcome) {
    for (unsigned i = 0; i < outcome->count; i++) free(outcome->snapshots[i].pages.data);
}
