#include "support/support.h"
#include "support/runtime.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
const cl_device_id *context_devices;
cl_uint context_device_count;

// Tests may call the helpers from several threads, and the driver reports from its own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// ---- Objects that are released when the test ends ----

static struct owned {
    cl_kernel kernel;
    cl_program program;
    cl_mem buffer;
    cl_command_queue queue;
    cl_event event;
    struct owned *next;
} *owned_objects;

static void own(struct owned object) {
    struct owned *copy = malloc(sizeof *copy);
    if (!copy) abort();
    pthread_mutex_lock(&lock);
    object.next = owned_objects;
    *copy = object;
    owned_objects = copy;
    pthread_mutex_unlock(&lock);
}

cl_event owned_event(cl_event event) {
    own((struct owned){.event = event});
    return event;
}

const struct owned *mark_objects(void) { return owned_objects; }

void release_objects_since(const struct owned *mark) {
    while (owned_objects != mark) {
        struct owned object = *owned_objects;
        free(owned_objects);
        owned_objects = object.next;
        if (object.kernel) assert_ok(clReleaseKernel(object.kernel));
        if (object.program) assert_ok(clReleaseProgram(object.program));
        if (object.buffer) assert_ok(clReleaseMemObject(object.buffer));
        if (object.event) assert_ok(clReleaseEvent(object.event));
        if (object.queue) assert_ok(clReleaseCommandQueue(object.queue));
    }
}

// ---- Reasons ----

enum { REASON_SIZE = 1024 };
static char reason[REASON_SIZE];

void CL_CALLBACK keep_reason(const char *message, const void *detail, size_t size, void *data) {
    (void)detail, (void)size, (void)data;
    pthread_mutex_lock(&lock);
    snprintf(reason, sizeof reason, "%s", message);
    pthread_mutex_unlock(&lock);
}

const char *last_reason(void) {
    static _Thread_local char copy[REASON_SIZE];
    pthread_mutex_lock(&lock);
    memcpy(copy, reason, sizeof copy);
    pthread_mutex_unlock(&lock);
    return copy;
}

// ---- Programs ----

static uint64_t hash_string(uint64_t hash, const char *string) {
    for (const char *c = string; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    return hash;
}

// Leaves the options, a zero byte and the source in the folder that WEFT_TEST_RECORD names, for tests/cuda to assemble.
// A program that includes files is left out, because they do not outlive its test.
static void record_program(const char *source, const char *options) {
    const char *folder = getenv("WEFT_TEST_RECORD");
    if (!folder || strstr(source, "#include")) return;
    char path[PATH_MAX];
    unsigned long long hash = hash_string(hash_string(0xcbf29ce484222325, options), source);
    snprintf(path, sizeof path, "%s/%016llx", folder, hash);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s%c%s", options, 0, source);
    assert_int_equal(fclose(file), 0);
}

static void print_build_log(cl_program program) {
    size_t size = 0;
    assert_ok(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = malloc(size);
    if (!clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL)) fprintf(stderr, "%s\n", log);
    free(log);
}

cl_program build_unrecorded(const char *source, const char *options) {
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    assert_ok(error);
    own((struct owned){.program = program});
    error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (error) print_build_log(program);
    assert_ok(error);
    return program;
}

cl_program build_program(const char *source, const char *options) {
    cl_program program = build_unrecorded(source, options);
    record_program(source, options ? options : "");
    return program;
}

cl_kernel kernel_from(cl_program program, const char *name) {
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    assert_ok(error);
    own((struct owned){.kernel = kernel});
    return kernel;
}

cl_kernel build_kernel(const char *source) { return kernel_from(build_program(source, NULL), "test"); }

// ---- Buffers and queues ----

cl_mem make_flagged_buffer(cl_mem_flags flags, size_t size, void *host) {
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, flags, size, host, &error);
    assert_ok(error);
    own((struct owned){.buffer = buffer});
    return buffer;
}

cl_mem make_buffer(size_t size, const void *content) {
    return make_flagged_buffer(CL_MEM_READ_WRITE | (content ? CL_MEM_COPY_HOST_PTR : 0), size, (void *)content);
}

cl_mem make_buffer_part(cl_mem parent, size_t origin, size_t size) {
    cl_int error;
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &error);
    assert_ok(error);
    own((struct owned){.buffer = part});
    return part;
}

cl_command_queue make_queue_on(cl_device_id on, cl_command_queue_properties properties) {
    cl_int error;
    cl_command_queue created = clCreateCommandQueue(context, on, properties, &error);
    assert_ok(error);
    own((struct owned){.queue = created});
    return created;
}

cl_command_queue make_queue(cl_command_queue_properties properties) { return make_queue_on(device, properties); }

void read_buffer(cl_mem buffer, void *content, size_t size) {
    assert_ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, content, 0, NULL, NULL));
}

void run_kernel(cl_kernel kernel, size_t global, size_t local) {
    cl_event event;
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, &event));
    cl_int error = clWaitForEvents(1, &event);
    assert_ok(clReleaseEvent(event));
    if (error) fail_msg("the kernel failed with %d: %s", error, last_reason());
}

// ---- Running tests ----

bool device_is_gpu(void) {
    cl_device_type type;
    assert_ok(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    return type & CL_DEVICE_TYPE_GPU;
}

static int set_up(void **state) {
    (void)state;
    keep_reason("", NULL, 0, NULL);
    cl_int error;
    context = clCreateContext(NULL, context_device_count, context_devices, keep_reason, NULL, &error);
    assert_ok(error);
    queue = make_queue(0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    release_objects_since(NULL);
    assert_ok(clReleaseContext(context));
    return 0;
}

static bool find_weft(void) {
    const char *renamed = getenv("WEFT_PLATFORM_NAME");
    char name[256];
    return !clGetPlatformIDs(1, &platform, NULL) &&
           !clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) &&
           !strcmp(name, renamed ? renamed : "Weft");
}

// No type at all if WEFT_TEST_DEVICE is misspelt.
static cl_device_type wanted_type(void) {
    const char *wanted = getenv("WEFT_TEST_DEVICE");
    if (!wanted || !*wanted) return CL_DEVICE_TYPE_ALL;
    if (!strcmp(wanted, "cpu")) return CL_DEVICE_TYPE_CPU;
    return strcmp(wanted, "gpu") ? 0 : CL_DEVICE_TYPE_GPU;
}

static int run_in_context(const cl_device_id *devices, cl_uint device_count, const struct CMUnitTest *tests,
                          size_t count) {
    context_devices = devices;
    context_device_count = device_count;
    device = devices[0];
    for (cl_uint i = 0; i < device_count; i++) {
        char name[256];
        assert_ok(clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL));
        print_message("[  DEVICE  ] %s\n", name);
    }
    struct CMUnitTest wrapped[count];
    for (size_t i = 0; i < count; i++) {
        wrapped[i] = tests[i];
        wrapped[i].setup_func = set_up;
        wrapped[i].teardown_func = tear_down;
    }
    return _cmocka_run_group_tests("tests", wrapped, count, NULL, NULL);
}

// Selects the tests, and returns the number of devices to run them on. It ends the program if there is none.
static cl_uint start(cl_device_id devices[MAX_DEVICES], int argc, char **argv) {
    if (!find_weft()) {
        fprintf(stderr, "the first OpenCL platform is not Weft: set OCL_ICD_VENDORS to the build's vendors folder\n");
        exit(EXIT_FAILURE);
    }
    cl_uint count;
    if (clGetDeviceIDs(platform, wanted_type(), MAX_DEVICES, devices, &count)) {
        fprintf(stderr, "no device matches WEFT_TEST_DEVICE, which may be cpu or gpu\n");
        exit(EXIT_FAILURE);
    }
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return min_size(count, MAX_DEVICES);
}

int run_on_each_device(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint device_count = start(devices, argc, argv);
    int failures = 0;
    for (cl_uint i = 0; i < device_count; i++) failures += run_in_context(&devices[i], 1, tests, count);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_on_all_devices(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint device_count = start(devices, argc, argv);
    return run_in_context(devices, device_count, tests, count) ? EXIT_FAILURE : EXIT_SUCCESS;
}
