// Measures one cost of the OpenCL runtime itself: runtime cpu|gpu MEASURE. Lower is better in all.
// Without arguments it lists the measures.
#include "common.h"

#include <sched.h>
#include <stdatomic.h>

enum { MIB = 1 << 20, LARGE = 256 * MIB, CHUNKS = 16, CHUNK = 32 * MIB };

static const char *const SOURCE = "kernel void bump(global int *p) { p[get_global_id(0)] += 1; }\n"
                                  "kernel void churn(global float *p, int rounds) {\n"
                                  "    float x = p[get_global_id(0)];\n"
                                  "    for (int i = 0; i < rounds; i++) x += 1;\n"
                                  "    p[get_global_id(0)] = x;\n"
                                  "}\n";

static double process_start;
static cl_kernel bump, churn;
static cl_mem counter;
static int bumps;

static void launch_bump(cl_command_queue on, const cl_event *after, cl_event *done) {
    CHECK(clEnqueueNDRangeKernel(on, bump, 1, NULL, &(size_t){1}, NULL, after != NULL, after, done));
    bumps++;
}

static void launch_churn(cl_command_queue on, cl_mem data, size_t items, int rounds, const cl_event *after,
                         cl_event *done) {
    CHECK(clSetKernelArg(churn, 0, sizeof data, &data));
    CHECK(clSetKernelArg(churn, 1, sizeof rounds, &rounds));
    CHECK(clEnqueueNDRangeKernel(on, churn, 1, NULL, &items, NULL, after != NULL, after, done));
}

static cl_command_queue queue_with(cl_command_queue_properties properties) {
    cl_int err;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &err);
    CHECK(err);
    return made;
}

static float pattern(size_t index) { return (float)(index % 99991); }

static float *patterned(float *host, size_t size) {
    for (size_t i = 0; i < size / sizeof(float); i++) host[i] = pattern(i);
    return host;
}

// A process takes one measure, so it has one such block, which lasts until it ends.
static float *pageable(size_t size) {
    static float *block;
    block = malloc(size);
    return patterned(block, size);
}

static float *pinned(size_t size) {
    cl_int err;
    void *host = clEnqueueMapBuffer(queue, buffer_of(CL_MEM_ALLOC_HOST_PTR, size, NULL), CL_TRUE,
                                    CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &err);
    CHECK(err);
    return patterned(host, size);
}

// From the first API call to the first result, with whatever the driver cached in an earlier run.
static double startup_ms(void) { return 1e3 * (now() - process_start); }

static double launch_and_wait_us(void) {
    return 1e6 * MEDIAN_OF(2000, {
               launch_bump(queue, NULL, NULL);
               CHECK(clFinish(queue));
           });
}

static double launch_us(void) {
    return 1e3 * MEDIAN_OF(15, {
               for (int i = 0; i < 1000; i++) launch_bump(queue, NULL, NULL);
               CHECK(clFinish(queue));
           });
}

static double launch_with_event_us(void) {
    cl_event done;
    return 1e3 * MEDIAN_OF(15, {
               for (int i = 0; i < 1000; i++) {
                   launch_bump(queue, NULL, &done);
                   CHECK(clReleaseEvent(done));
               }
               CHECK(clFinish(queue));
           });
}

static double launch_and_read_us(void) {
    int value;
    return 1e6 * MEDIAN_OF(2000, {
               launch_bump(queue, NULL, NULL);
               CHECK(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
           });
}

// One step of a chain that alternates between two queues.
static double cross_queue_us(void) {
    cl_command_queue queues[2] = {queue, queue_with(0)};
    return 1e6 / 200 * MEDIAN_OF(9, {
               cl_event previous, next;
               launch_bump(queue, NULL, &previous);
               for (int i = 1; i < 200; i++, previous = next) {
                   CHECK(clFlush(queues[(i - 1) % 2]));
                   launch_bump(queues[i % 2], &previous, &next);
                   CHECK(clReleaseEvent(previous));
               }
               CHECK(clWaitForEvents(1, &previous));
               CHECK(clReleaseEvent(previous));
           });
}

static void CL_CALLBACK raise_flag(cl_event event, cl_int status, void *flag) {
    (void)event, (void)status;
    atomic_store((atomic_int *)flag, 1);
}

static double callback_us(void) {
    return 1e6 * MEDIAN_OF(51, {
               cl_event done;
               atomic_int flag = 0;
               launch_bump(queue, NULL, &done);
               CHECK(clSetEventCallback(done, CL_COMPLETE, raise_flag, &flag));
               CHECK(clFlush(queue));
               while (!atomic_load(&flag)) sched_yield();
               CHECK(clReleaseEvent(done));
           });
}

static double user_event_us(void) {
    return 1e6 * MEDIAN_OF(51, {
               cl_event gate = clCreateUserEvent(context, NULL);
               launch_bump(queue, &gate, NULL);
               CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
               CHECK(clFinish(queue));
               CHECK(clReleaseEvent(gate));
           });
}

// Create, fill and release 16 MiB, as array libraries do for each temporary.
static double temporary_us(void) {
    return 1e6 * MEDIAN_OF(101, {
               cl_mem temporary = buffer_of(0, 16 * MIB, NULL);
               CHECK(clEnqueueFillBuffer(queue, temporary, &(int){0}, sizeof(int), 0, 16 * MIB, 0, NULL, NULL));
               CHECK(clFinish(queue));
               CHECK(clReleaseMemObject(temporary));
           });
}

static void expect(float got, float want) {
    if (got == want) return;
    fprintf(stderr, "wrong result: %g, not %g\n", got, want);
    exit(1);
}

// A kernel uses the buffer after each write and before each read, so that the data really moves.
static double write_ms(float *host) {
    cl_mem data = buffer_of(0, LARGE, NULL);
    double time = MEDIAN_OF(7, {
        host[0] += 2;
        CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, LARGE, host, 0, NULL, NULL));
        launch_churn(queue, data, 1, 1, NULL, NULL);
        CHECK(clFinish(queue));
    });
    CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, LARGE, memset(host, 0, LARGE), 0, NULL, NULL));
    for (size_t i = 0; i < LARGE / sizeof(float); i += 1021) expect(host[i], i ? pattern(i) : 17);
    return 1e3 * time;
}

static double read_ms(float *host) {
    cl_mem data = buffer_of(CL_MEM_COPY_HOST_PTR, LARGE, host);
    memset(host, 0, LARGE);
    double time = MEDIAN_OF(7, {
        launch_churn(queue, data, 1, 1, NULL, NULL);
        CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, LARGE, host, 0, NULL, NULL));
    });
    for (size_t i = 0; i < LARGE / sizeof(float); i += 1021) expect(host[i], i ? pattern(i) : 8);
    return 1e3 * time;
}

static double write_256m_ms(void) { return write_ms(pageable(LARGE)); }
static double read_256m_ms(void) { return read_ms(pageable(LARGE)); }
static double write_256m_pinned_ms(void) { return write_ms(pinned(LARGE)); }
static double read_256m_pinned_ms(void) { return read_ms(pinned(LARGE)); }

// One host thread streams 16 chunks of 32 MiB through write, kernel and read on one queue.
static double pipeline(cl_command_queue on, float *host) {
    const int rounds = 2000;
    cl_mem data[CHUNKS];
    for (int i = 0; i < CHUNKS; i++) data[i] = buffer_of(0, CHUNK, NULL);
    double time = MEDIAN_OF(5, {
        for (int i = 0; i < CHUNKS; i++) {
            cl_event written, computed;
            float *chunk = host + (size_t)i * CHUNK / sizeof(float);
            CHECK(clEnqueueWriteBuffer(on, data[i], CL_FALSE, 0, CHUNK, chunk, 0, NULL, &written));
            launch_churn(on, data[i], CHUNK / sizeof(float), rounds, &written, &computed);
            CHECK(clEnqueueReadBuffer(on, data[i], CL_FALSE, 0, CHUNK, chunk, 1, &computed, NULL));
            CHECK(clReleaseEvent(written));
            CHECK(clReleaseEvent(computed));
        }
        CHECK(clFinish(on));
    });
    for (size_t i = 0; i < (size_t)CHUNKS * CHUNK / sizeof(float); i += 1021) expect(host[i], pattern(i) + 6 * rounds);
    return 1e3 * time;
}

static cl_command_queue out_of_order(void) { return queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }
static double pipeline_ms(void) { return pipeline(out_of_order(), pageable((size_t)CHUNKS * CHUNK)); }
static double pipeline_pinned_ms(void) { return pipeline(out_of_order(), pinned((size_t)CHUNKS * CHUNK)); }
static double pipeline_in_order_pinned_ms(void) { return pipeline(queue, pinned((size_t)CHUNKS * CHUNK)); }

// Eight long kernels of one work-item each, which a GPU has room to run at once.
static double eight_kernels(cl_command_queue shared) {
    cl_command_queue queues[8];
    cl_mem data[8];
    for (int i = 0; i < 8; i++) {
        queues[i] = shared ? shared : queue_with(0);
        data[i] = buffer_of(CL_MEM_COPY_HOST_PTR, sizeof(float), &(float){0});
    }
    double time = MEDIAN_OF(5, {
        for (int i = 0; i < 8; i++) {
            launch_churn(queues[i], data[i], 1, 1000000, NULL, NULL);
            CHECK(clFlush(queues[i]));
        }
        for (int i = 0; i < 8; i++) CHECK(clFinish(queues[i]));
    });
    for (int i = 0; i < 8; i++) {
        float value;
        CHECK(clEnqueueReadBuffer(queue, data[i], CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        expect(value, 6000000);
    }
    return 1e3 * time;
}

static double eight_queues_ms(void) { return eight_kernels(NULL); }
static double eight_out_of_order_ms(void) { return eight_kernels(out_of_order()); }

// The share of one host core that the process burns while it waits for a long GPU kernel.
static double waiting_cpu_percent(void) {
    cl_mem data = buffer_of(CL_MEM_COPY_HOST_PTR, MIB, pageable(MIB));
    launch_churn(queue, data, 1, 1, NULL, NULL);
    CHECK(clFinish(queue));
    double wall = now(), cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    launch_churn(queue, data, 1, 200000000, NULL, NULL);
    CHECK(clFinish(queue));
    return 100 * (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (now() - wall);
}

#define MEASURE(name, devices) {#name, devices, name}
static const struct {
    const char *name, *devices;
    double (*take)(void);
} MEASURES[] = {
    MEASURE(startup_ms, "cpu gpu"),         MEASURE(launch_and_wait_us, "cpu gpu"),
    MEASURE(launch_us, "cpu gpu"),          MEASURE(launch_with_event_us, "cpu gpu"),
    MEASURE(launch_and_read_us, "cpu gpu"), MEASURE(cross_queue_us, "cpu gpu"),
    MEASURE(callback_us, "cpu gpu"),        MEASURE(user_event_us, "cpu gpu"),
    MEASURE(temporary_us, "cpu gpu"),       MEASURE(write_256m_ms, "cpu gpu"),
    MEASURE(read_256m_ms, "cpu gpu"),       MEASURE(write_256m_pinned_ms, "gpu"),
    MEASURE(read_256m_pinned_ms, "gpu"),    MEASURE(pipeline_ms, "gpu"),
    MEASURE(pipeline_pinned_ms, "gpu"),     MEASURE(pipeline_in_order_pinned_ms, "gpu"),
    MEASURE(eight_queues_ms, "gpu"),        MEASURE(eight_out_of_order_ms, "gpu"),
    MEASURE(waiting_cpu_percent, "gpu"),
};

static void check_counter(void) {
    int value;
    CHECK(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    if (value == bumps) return;
    fprintf(stderr, "%d launches counted %d\n", bumps, value);
    exit(1);
}

static void run(const char *type, const char *name, double (*take)(void)) {
    process_start = now();
    open_device(type);
    cl_program program = build(SOURCE);
    bump = kernel_of(program, "bump");
    churn = kernel_of(program, "churn");
    counter = buffer_of(CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){0});
    CHECK(clSetKernelArg(bump, 0, sizeof counter, &counter));
    launch_bump(queue, NULL, NULL);
    check_counter();
    double figure = take();
    check_counter();
    printf("%s %.4g\n", name, figure);
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < sizeof MEASURES / sizeof *MEASURES; i++) {
        if (argc < 3)
            printf("%s %s\n", MEASURES[i].name, MEASURES[i].devices);
        else if (!strcmp(argv[2], MEASURES[i].name))
            run(argv[1], argv[2], MEASURES[i].take);
    }
}
