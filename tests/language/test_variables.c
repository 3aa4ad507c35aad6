// Program-scope and static variables, and C++ for OpenCL with its global constructors.
#include "language/language.h"

// clang-format off
static const char VARIABLES[] = SOURCE(
    typedef struct __attribute__((packed)) { char tag; global int *at; } link;
    constant int table[] = {5, 6, 7};
    global int counts[3] = {1, 2, 3};
    global link chain[] = {{'a', &counts[2]}, {'b', 0}};
    int *generic_pointer = counts + 1;
    global int *const fixed = counts;
    constant int *global entry = &table[1];
    constant char *global text = "weft";
    global float3 vectors[2] = {(float3)(1, 2, 3), (float3)(4, 5, 6)};
    global double real = 0.25;
    global char aligned __attribute__((aligned(1024)));

    int bump(int depth) {
        static int calls = 100;
        return depth ? bump(depth - 1) + bump(0) * 0 : ++calls;
    }

    kernel void test(global int *out) {
        global int *both[] = {counts, counts + 2};
        *out++ = *chain[0].at + (chain[1].at == 0) + chain[1].tag;
        *out++ = *generic_pointer + *fixed + *both[real > 0];
        *out++ = *entry + (entry == &table[1]) + text[3];
        *out++ = vectors[1].z + real * 4 + (size_t)&aligned % 1024 + aligned;
        *out++ = bump(1);
    }

    kernel void add(void) { atomic_inc(&counts[2]); });
// clang-format on

static void check_variables(cl_kernel kernel, cl_int count, cl_int calls) {
    cl_int out[5] = {0};
    run_in_place(kernel, out, sizeof out, 1, 1);
    const cl_int expected[] = {count + 1 + 'b', 2 + 1 + count, 6 + 1 + 't', 6 + 1, calls};
    for (size_t i = 0; i < COUNT_OF(out); i++) assert_int_equal(out[i], expected[i]);
}

static void kernels_and_variants_share_the_variables_of_their_program(void **state) {
    (void)state;
    cl_program program = build_program(VARIABLES, "-cl-std=CL2.0");
    cl_kernel test = kernel_from(program, "test"), add = kernel_from(program, "add");
    check_variables(test, 3, 101);
    assert_ok(clEnqueueNDRangeKernel(queue, add, 1, NULL, (size_t[]){1000}, (size_t[]){64}, 0, NULL, NULL));
    check_variables(test, 1003, 103);
    check_variables(kernel_from(build_program(VARIABLES, "-cl-std=CL3.0"), "test"), 3, 101);

    size_t size;
    assert_ok(
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof size, &size, NULL));
    assert_int_equal(size, 12 + 18 + 8 + 8 + 8 + 32 + 8 + 1 + 4);
}

static void a_constant_has_one_address_in_all_kernels(void **state) {
    (void)state;
    const char *source = SOURCE(
        constant int table[] = {5, 6, 7};
        ulong address(constant int *pointer) { return (ulong)pointer; } kernel void save(global ulong * out) {
            *out = address(table + 1);
        } kernel void test(global ulong * out) { *out = *out == address(&table[1]) ? *(constant int *)*out : 0; });
    cl_program program = build_program(source, NULL);
    cl_ulong word = 0;
    run_in_place(kernel_from(program, "save"), &word, sizeof word, 1, 1);
    run_in_place(kernel_from(program, "test"), &word, sizeof word, 1, 1);
    assert_int_equal(word, 6);
}

static void constructors_run_once_before_the_first_kernel(void **state) {
    (void)state;
    static const char SOURCE_TEXT[] = "int made;\n"
                                      "namespace shapes {\n"
                                      "template <typename T> struct Counter {\n"
                                      "    Counter(T start) : value(start * ++made) {}\n"
                                      "    ~Counter() { made = 0; }\n"
                                      "    T next() { return ++value; }\n"
                                      "    T value;\n"
                                      "};\n"
                                      "}\n"
                                      "shapes::Counter<int> first(10), second(100);\n"
                                      "const shapes::Counter<float> third(1000);\n"
                                      "int bonus() { return 40000; }\n"
                                      "template <typename T> struct Shared { static T value; };\n"
                                      "template <typename T> T Shared<T>::value = bonus();\n"
                                      "kernel void test(global int *out) {\n"
                                      "    auto sum = [&](int more) { return first.next() + second.value + more; };\n"
                                      "    *out = sum(third.value) + Shared<int>::value;\n"
                                      "}";
    static const char *const OPTIONS[] = {"-cl-std=CLC++", "-cl-std=CLC++2021"};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        cl_program program = build_program(SOURCE_TEXT, OPTIONS[i]);
        char names[64];
        assert_ok(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
        assert_string_equal(names, "test");
        assert_int_equal(result_of_program(program), 43211);
        assert_int_equal(result_of_program(program), 43212);
    }
    assert_contains(failed_build("kernel void test(global int *out) { static int first = *out; }", "-cl-std=CLC++"),
                    "initial value is not a constant");
}

static void version_3_1_has_its_macros(void **state) {
    (void)state;
    const char *source =
        "kernel void test(global int *out) { *out = __OPENCL_C_VERSION__ + CL_VERSION_3_1 + __OPENCL_VERSION__; }";
    assert_int_equal(result_of(source, "-cl-std=CL3.1 -Werror"), 3 * 310);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_and_variants_share_the_variables_of_their_program),
        cmocka_unit_test(a_constant_has_one_address_in_all_kernels),
        cmocka_unit_test(constructors_run_once_before_the_first_kernel),
        cmocka_unit_test(version_3_1_has_its_macros),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
