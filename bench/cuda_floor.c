// What the CUDA driver API itself costs: the floor under the GPU figures of runtime.c.
#include "timing.h"

#include <dlfcn.h>
#include <stdint.h>

enum { LARGE = 256 << 20, STREAM_NON_BLOCKING = 1, CAPTURE_MODE_GLOBAL = 0 };

// The driver's functions, found by name so that this builds without the toolkit. Handles are pointers.
static struct {
    int (*init)(unsigned flags);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*load_module)(void **module, const void *image);
    int (*get_function)(void **function, void *module, const char *name);
    int (*create_stream)(void **stream, unsigned flags);
    int (*wait)(void *stream);
    int (*allocate)(uint64_t *address, size_t size);
    int (*allocate_pinned)(void **host, size_t size, unsigned flags);
    int (*upload)(uint64_t to, const void *from, size_t size, void *stream);
    int (*download)(void *to, uint64_t from, size_t size, void *stream);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                  unsigned block_z, unsigned shared, void *stream, void **parameters, void **extra);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **replay, void *graph, unsigned long long flags);
    int (*launch_graph)(void *replay, void *stream);
} cuda;

static void *find(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (function) return function;
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
}

static void load_driver(void) {
    cuda.init = find("cuInit");
    cuda.retain_context = find("cuDevicePrimaryCtxRetain");
    cuda.set_context = find("cuCtxSetCurrent");
    cuda.load_module = find("cuModuleLoadData");
    cuda.get_function = find("cuModuleGetFunction");
    cuda.create_stream = find("cuStreamCreate");
    cuda.wait = find("cuStreamSynchronize");
    cuda.allocate = find("cuMemAlloc_v2");
    cuda.allocate_pinned = find("cuMemHostAlloc");
    cuda.upload = find("cuMemcpyHtoDAsync_v2");
    cuda.download = find("cuMemcpyDtoHAsync_v2");
    cuda.launch = find("cuLaunchKernel");
    cuda.begin_capture = find("cuStreamBeginCapture_v2");
    cuda.end_capture = find("cuStreamEndCapture");
    cuda.instantiate = find("cuGraphInstantiateWithFlags");
    cuda.launch_graph = find("cuGraphLaunch");
}

static const char *const PTX = ".version 7.8\n.target sm_75\n.address_size 64\n"
                               ".entry bump(.param .u64 p) { .reg .u64 a; .reg .u32 v; ld.param.u64 a, [p];"
                               " ld.global.u32 v, [a]; add.u32 v, v, 1; st.global.u32 [a], v; ret; }\n";

static void *stream, *bump, *host;
static uint64_t counter, large;

static void launch(int count) {
    for (int i = 0; i < count; i++) CHECK(cuda.launch(bump, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&counter}, NULL));
}

static void finish(void) { CHECK(cuda.wait(stream)); }

static double startup_ms(void) {
    double start = now();
    void *context, *module;
    CHECK(cuda.init(0));
    CHECK(cuda.retain_context(&context, 0));
    CHECK(cuda.set_context(context));
    CHECK(cuda.load_module(&module, PTX));
    CHECK(cuda.get_function(&bump, module, "bump"));
    CHECK(cuda.create_stream(&stream, STREAM_NON_BLOCKING));
    CHECK(cuda.allocate(&counter, 4));
    launch(1);
    finish();
    return 1e3 * (now() - start);
}

static void launch_and_wait(int count) {
    launch(count);
    finish();
}

static void read_and_wait(uint64_t from, size_t size) {
    CHECK(cuda.download(host, from, size, stream));
    finish();
}

static void launch_and_read(void) {
    launch(1);
    read_and_wait(counter, 4);
}

static void write_and_wait(void) {
    CHECK(cuda.upload(large, host, LARGE, stream));
    finish();
}

static double launch_in_graph_us(void) {
    void *graph, *replay;
    CHECK(cuda.begin_capture(stream, CAPTURE_MODE_GLOBAL));
    launch(1000);
    CHECK(cuda.end_capture(stream, &graph));
    CHECK(cuda.instantiate(&replay, graph, 0));
    return 1e3 * MEDIAN_OF(15, {
               CHECK(cuda.launch_graph(replay, stream));
               finish();
           });
}

int main(void) {
    load_driver();
    printf("startup_ms %.4g\n", startup_ms());
    CHECK(cuda.allocate_pinned(&host, LARGE, 0));
    CHECK(cuda.allocate(&large, LARGE));
    printf("launch_and_wait_us %.4g\n", 1e6 * MEDIAN_OF(2000, launch_and_wait(1)));
    printf("launch_us %.4g\n", 1e3 * MEDIAN_OF(15, launch_and_wait(1000)));
    printf("launch_and_read_us %.4g\n", 1e6 * MEDIAN_OF(2000, launch_and_read()));
    printf("write_256m_pinned_ms %.4g\n", 1e3 * MEDIAN_OF(7, write_and_wait()));
    printf("read_256m_pinned_ms %.4g\n", 1e3 * MEDIAN_OF(7, read_and_wait(large, LARGE)));
    printf("launch_in_graph_us %.4g\n", launch_in_graph_us());
}
