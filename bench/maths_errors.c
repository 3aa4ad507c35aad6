// Checks every input of the one-argument float functions against OpenCL's bounds: maths_errors cpu|gpu [NAME...]
//
// The device compares each function with its double form, whose accuracy tests/builtins/test_maths.c checks. Prints the
// largest error in ulp and an input that has it. With STRIDE=N in the environment, only every Nth input is tried.
#include "common.h"

#include <stdbool.h>

enum { ITEMS = 1 << 18, LAUNCHES = 16, STEPS = (1ull << 32) / ITEMS / LAUNCHES };

static const struct function {
    const char *name;
    double bound;
    double limit; // of the magnitudes for which it is defined, if there is one
} FUNCTIONS[] = {
    {"exp", 3},
    {"exp2", 3},
    {"exp10", 3},
    {"expm1", 3},
    {"log", 3},
    {"log2", 3},
    {"log10", 3},
    {"log1p", 2},
    {"sinh", 4},
    {"cosh", 4},
    {"tanh", 5},
    {"asinh", 4},
    {"acosh", 4},
    {"atanh", 5},
    {"sin", 4},
    {"cos", 4},
    {"tan", 5},
    {"sinpi", 4},
    {"cospi", 4},
    {"tanpi", 6},
    {"asin", 4},
    {"acos", 4},
    {"atan", 5},
    {"asinpi", 5},
    {"acospi", 5},
    {"atanpi", 5},
    {"sqrt", 3},
    {"rsqrt", 2},
    {"cbrt", 2},
    {"erf", 16},
    {"erfc", 16},
    {"tgamma", 16},
    {"ceil"},
    {"floor"},
    {"rint"},
    {"round"},
    {"trunc"},
    {"fabs"},
    {"logb"},
    {"sign"},
    {"degrees", 2},
    {"radians", 2},
    {"half_exp", 8192},
    {"half_exp2", 8192},
    {"half_exp10", 8192},
    {"half_log", 8192},
    {"half_log2", 8192},
    {"half_log10", 8192},
    {"half_sin", 8192, 65536},
    {"half_cos", 8192, 65536},
    {"half_tan", 8192, 65536},
    {"half_sqrt", 8192},
    {"half_rsqrt", 8192},
};

// Neighbouring work-items get neighbouring inputs, so that they branch alike. The factor `one` keeps the compiler from
// narrowing a reference such as floor to the very function that is checked.
static const char SOURCE[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "float error_of(float got, double want) {\n"
    "    double limited = clamp(want, -0x1p128, 0x1p128);\n"
    "    ulong binade = as_ulong(clamp(fabs(want), 0x1p-126, 0x1p127)) >> 52;\n"
    "    float error = fabs(clamp((double)got, -0x1p128, 0x1p128) - limited) * as_double((2046 + 23 - binade) << 52);\n"
    "    bool is_exact = isinf(want) | (want == 0 & got == 0);\n"
    "    error = is_exact ? (as_uint(got) == as_uint((float)want) ? 0 : INFINITY) : error;\n"
    "    return isnan(got) | isnan(want) ? (isnan(got) & isnan(want) ? 0 : INFINITY) : error;\n"
    "}\n"
    "kernel void check(global float *errors, global float *inputs, uint first, uint steps, uint stride, double one) {\n"
    "    uint i = get_global_id(0);\n"
    "    float worst = errors[i], input = inputs[i];\n"
    "    for (uint step = first; step < first + steps; step++) {\n"
    "        float x = as_float((step * (uint)get_global_size(0) + i) * stride);\n"
    "        float error = LIMIT > 0 && fabs(x) > LIMIT ? 0 : error_of(FUNCTION(x), REFERENCE(x * one));\n"
    "        input = error > worst ? x : input;\n"
    "        worst = max(worst, error);\n"
    "    }\n"
    "    errors[i] = worst;\n"
    "    inputs[i] = input;\n"
    "}\n";

static cl_kernel kernel_for(const struct function *function) {
    const char *name = function->name, *reference = strncmp(name, "half_", 5) ? name : name + 5;
    char source[sizeof SOURCE + 256];
    snprintf(source, sizeof source, "#define FUNCTION %s\n#define REFERENCE %s\n#define LIMIT %af\n%s", name, reference,
             function->limit, SOURCE);
    return kernel_of(build(source), "check");
}

// Several launches, since a GPU that drives a display allows each only seconds.
static void sweep(cl_kernel kernel, float results[2][ITEMS], cl_uint stride) {
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = buffer_of(CL_MEM_COPY_HOST_PTR, sizeof *results, memset(results[i], 0, sizeof *results));
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    cl_uint steps = (STEPS - 1) / stride + 1;
    CHECK(clSetKernelArg(kernel, 3, sizeof steps, &steps));
    CHECK(clSetKernelArg(kernel, 4, sizeof stride, &stride));
    CHECK(clSetKernelArg(kernel, 5, sizeof(cl_double), &(cl_double){1}));
    for (cl_uint first = 0; first < LAUNCHES * steps; first += steps) {
        CHECK(clSetKernelArg(kernel, 2, sizeof first, &first));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
    }
    for (int i = 0; i < 2; i++) {
        CHECK(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, sizeof *results, results[i], 0, NULL, NULL));
        CHECK(clReleaseMemObject(buffers[i]));
    }
}

static bool is_within_bound(const struct function *function, cl_uint stride) {
    static float results[2][ITEMS];
    const float *errors = results[0], *inputs = results[1];
    double start = now();
    sweep(kernel_for(function), results, stride);
    size_t worst = 0;
    for (size_t i = 0; i < ITEMS; i++)
        if (errors[i] > errors[worst]) worst = i;
    bool is_within = errors[worst] <= function->bound;
    printf("%-11s %7.3f of %-4g at %-16a %5.1f s%s\n", function->name, errors[worst], function->bound, inputs[worst],
           now() - start, is_within ? "" : "  FAILED");
    fflush(stdout);
    return is_within;
}

static const struct function *function_named(const char *name) {
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++)
        if (!strcmp(FUNCTIONS[i].name, name)) return &FUNCTIONS[i];
    fprintf(stderr, "maths_errors: no function is named %s\n", name);
    exit(2);
}

int main(int argc, char **argv) {
    long stride = strtol(getenv("STRIDE") ?: "1", NULL, 10);
    if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0) || stride < 1 || stride > STEPS) {
        fprintf(stderr, "usage: [STRIDE=1..%d] maths_errors cpu|gpu [NAME...]\n", STEPS);
        return 2;
    }
    open_device(argv[1]);
    int failures = 0;
    for (int i = 2; i < argc; i++) failures += !is_within_bound(function_named(argv[i]), stride);
    for (size_t i = 0; argc == 2 && i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++)
        failures += !is_within_bound(&FUNCTIONS[i], stride);
    return failures > 0;
}
