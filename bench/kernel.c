// Times the kernel `run` of one .cl file: kernel cpu|gpu FILE
//
// The file describes its launch in a line "// cpu: GLOBAL LOCAL ARG..." (likewise "// gpu:").
//   GLOBAL, LOCAL  sizes such as 1024x1024; LOCAL may be "auto"
//   ARG            in:TYPE:COUNT (random), out:TYPE:COUNT (zeroed), image:WxH (random RGBA float), or an int
//   TYPE           f32, f64 or u32
// A kernel named `setup`, if there is one, runs once first with the same launch.
// Prints the time from source to first result, the median run time, and samples of the output before and after.
#include "common.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>

enum { SAMPLES = 1024, MAX_RUNS = 200, MAX_ARGS = 16 };
static const double WARM_UP = 0.7; // seconds

static struct output {
    cl_mem buffer;
    const char *type;
    size_t count;
} output;
static size_t global[3], local[3];
static struct {
    cl_mem memory;
    cl_int number;
} args[MAX_ARGS];
static cl_uint dimensions, has_local, arg_count;

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static size_t size_of(const char *type) { return strcmp(type, "f64") ? 4 : 8; }

static void *random_values(const char *type, size_t count) {
    void *values = malloc(count * size_of(type));
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = next_random();
        if (!strcmp(type, "f32"))
            ((float *)values)[i] = (float)(bits >> 8) * 0x1p-24f;
        else if (!strcmp(type, "f64"))
            ((double *)values)[i] = bits * 0x1p-32;
        else
            ((uint32_t *)values)[i] = bits;
    }
    return values;
}

// Reads up to three sizes, as in 1024x1024, and returns how many there were.
static cl_uint read_sizes(const char *text, size_t sizes[3]) {
    cl_uint count = 0;
    while (count < 3 && isdigit((unsigned char)*text)) {
        char *end;
        sizes[count++] = strtoul(text, &end, 10);
        text = end + (*end == 'x');
    }
    return count;
}

static cl_mem random_image(const char *shape) {
    size_t sizes[3] = {1, 1};
    read_sizes(shape, sizes);
    void *values = random_values("f32", 4 * sizes[0] * sizes[1]);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, .image_width = sizes[0], .image_height = sizes[1]};
    cl_int err;
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &description, values, &err);
    CHECK(err);
    free(values);
    return image;
}

// Null for an argument that is a number.
static cl_mem memory_for(char *arg) {
    const char *kind = strsep(&arg, ":");
    if (!arg) return NULL;
    if (!strcmp(kind, "image")) return random_image(arg);
    const char *type = strsep(&arg, ":");
    size_t count = arg ? strtoul(arg, NULL, 10) : 1;
    bool is_output = !strcmp(kind, "out");
    void *values = is_output ? calloc(count, size_of(type)) : random_values(type, count);
    cl_mem buffer = buffer_of(CL_MEM_COPY_HOST_PTR, count * size_of(type), values);
    free(values);
    if (is_output) output = (struct output){buffer, type, count};
    return buffer;
}

static double timed_launch(cl_kernel kernel) {
    double start = now();
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, has_local ? local : NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    return now() - start;
}

// Runs the kernel on a zeroed output and prints samples of it, the same ones each time.
static void print_result(const char *label, cl_kernel kernel) {
    size_t size = output.count * size_of(output.type);
    void *values = malloc(size);
    CHECK(clEnqueueFillBuffer(queue, output.buffer, &(int){0}, sizeof(int), 0, size, 0, NULL, NULL));
    timed_launch(kernel);
    CHECK(clEnqueueReadBuffer(queue, output.buffer, CL_TRUE, 0, size, values, 0, NULL, NULL));
    printf("%s %s", label, output.type);
    for (size_t i = 1; i <= SAMPLES; i++) {
        size_t at = i * 2654435761u % output.count;
        if (!strcmp(output.type, "f32"))
            printf(" %.9g", ((float *)values)[at]);
        else if (!strcmp(output.type, "f64"))
            printf(" %.17g", ((double *)values)[at]);
        else
            printf(" %u", ((uint32_t *)values)[at]);
    }
    printf("\n");
    free(values);
}

static void read_launch(char *line) {
    dimensions = read_sizes(strtok(line, " "), global);
    has_local = read_sizes(strtok(NULL, " "), local);
    for (char *text; arg_count < MAX_ARGS && (text = strtok(NULL, " ")); arg_count++) {
        args[arg_count].number = (cl_int)strtol(text, NULL, 10);
        args[arg_count].memory = memory_for(text);
        if (args[arg_count].memory)
            CHECK(clEnqueueMigrateMemObjects(queue, 1, &args[arg_count].memory, 0, 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
}

static cl_kernel with_args(cl_kernel kernel) {
    for (cl_uint i = 0; i < arg_count; i++)
        CHECK(args[i].memory ? clSetKernelArg(kernel, i, sizeof(cl_mem), &args[i].memory)
                             : clSetKernelArg(kernel, i, sizeof(cl_int), &args[i].number));
    return kernel;
}

// Empty if the file cannot be read.
static const char *read_source(const char *path) {
    static char source[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file) return "";
    source[fread(source, 1, sizeof source - 1, file)] = 0;
    fclose(file);
    return source;
}

int main(int argc, char **argv) {
    const char *source = argc == 3 ? read_source(argv[2]) : "";
    const char *launch = *source ? strstr(source, strcmp(argv[1], "gpu") ? "// cpu:" : "// gpu:") : NULL;
    if (!launch) {
        fprintf(stderr, "usage: kernel cpu|gpu FILE.cl, where the file has a launch line for that device\n");
        return 2;
    }
    static char line[1024];
    launch += strlen("// cpu:");
    snprintf(line, sizeof line, "%.*s", (int)strcspn(launch, "\r\n"), launch);
    open_device(argv[1]);
    read_launch(line);

    double start = now();
    cl_program program = build(source);
    cl_kernel run = with_args(kernel_of(program, "run")), setup = clCreateKernel(program, "setup", NULL);
    if (setup) timed_launch(with_args(setup));
    timed_launch(run);
    double first_result = now() - start, second = timed_launch(run);
    print_result("early", run);

    for (start = now(); now() - start < WARM_UP;) timed_launch(run);
    double times[MAX_RUNS];
    int runs = 0;
    for (start = now(); runs < MAX_RUNS && (runs < 5 || now() - start < 0.3); runs++) times[runs] = timed_launch(run);
    print_result("late", run);
    printf("compile_ms %.4g\nrun_ms %.5g\n", 1e3 * (first_result - second), 1e3 * median(times, runs));
}
