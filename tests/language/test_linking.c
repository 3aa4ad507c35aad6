// Separate compilation, linking, and program binaries.
#include "language/language.h"

static const char CALLER[] = "int helper(int); kernel void test(global int *out) { *out = helper(6); }";
static const char HELPER[] = "static int factor(void) { return 7; }\nint helper(int a) { return a * factor(); }";

// The caller releases the programs that these return.

static cl_program compiled_with(const char *source, const char *options) {
    cl_program program = program_of(source);
    assert_ok(clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    return program;
}

static cl_program compiled(const char *source) { return compiled_with(source, NULL); }

// Releases the inputs. `second` may be null.
static cl_program linked(cl_program first, cl_program second, const char *options, cl_int expected) {
    cl_int error;
    const cl_program inputs[] = {first, second};
    cl_program program = clLinkProgram(context, 0, NULL, options, second ? 2 : 1, inputs, NULL, NULL, &error);
    assert_int_equal(error, expected);
    assert_ok(clReleaseProgram(first));
    if (second) assert_ok(clReleaseProgram(second));
    return program;
}

static cl_program loaded(struct blob binary, cl_int expected) {
    cl_int error;
    const unsigned char *bytes = binary.data;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &binary.size, &bytes, NULL, &error);
    assert_int_equal(error, expected);
    return program;
}

// It lasts until the next call.
static struct blob binary_of(cl_program program) {
    static unsigned char bytes[1 << 16];
    struct blob binary = {bytes};
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size, NULL));
    assert_in_range(binary.size, 1, sizeof bytes);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.data, &binary.data, NULL));
    return binary;
}

static cl_program reloaded(cl_program program) {
    struct blob binary = binary_of(program);
    assert_ok(clReleaseProgram(program));
    return loaded(binary, CL_SUCCESS);
}

static void check_and_release(cl_program program, cl_int expected) {
    assert_int_equal(result_of_program(program), expected);
    assert_ok(clReleaseProgram(program));
}

static void objects_and_libraries_link_also_as_binaries(void **state) {
    (void)state;
    check_and_release(linked(compiled(CALLER), compiled(HELPER), NULL, CL_SUCCESS), 42);
    cl_program library = linked(reloaded(compiled(HELPER)), NULL, "-create-library -enable-link-options", CL_SUCCESS);
    cl_program program = reloaded(linked(reloaded(library), compiled(CALLER), "-cl-fast-relaxed-math", CL_SUCCESS));
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    check_and_release(program, 42);
}

static void each_object_keeps_its_static_and_inline_functions(void **state) {
    (void)state;
    cl_program first = compiled(SOURCE(
        inline int twice(int a) { return 2 * a; } static int own(void) { return 1; } constant int table[] = {100, 200};
        kernel void inner(global int *out) { *out = twice(own()); }));
    cl_program second = compiled(SOURCE(
        inline int twice(int a) { return 2 * a; } static int own(void) { return 10; } extern constant int table[];
        kernel void inner(global int *out); kernel void test(global int *out) {
            inner(out);
            *out += twice(own()) + table[1];
        }));
    check_and_release(linked(first, second, NULL, CL_SUCCESS), 222);
}

static void embedded_headers_may_have_folders(void **state) {
    (void)state;
    cl_program headers[] = {program_of("#include \"b.h\"\n"), program_of("#define VALUE 1\n"), program_of("#error\n")};
    const char *names[] = {"folder/a.h", "folder/b.h", "folder/b.h"};
    cl_program program = program_of("#include <folder/a.h>\nkernel void test(global int *out) { *out = VALUE; }");
    assert_ok(clCompileProgram(program, 0, NULL, NULL, COUNT_OF(headers), headers, names, NULL, NULL));
    check_and_release(linked(program, NULL, NULL, CL_SUCCESS), 1);
    for (size_t i = 0; i < COUNT_OF(headers); i++) assert_ok(clReleaseProgram(headers[i]));
}

static void check_link_error(const char *first, const char *second, const char *message) {
    cl_program program = linked(compiled(first), second ? compiled(second) : NULL, NULL, CL_LINK_PROGRAM_FAILURE);
    assert_contains(last_reason(), message);
    if (program) assert_ok(clReleaseProgram(program));
}

static void link_errors_name_the_symbol(void **state) {
    (void)state;
    check_link_error(CALLER, NULL, "<source>:1:61: error: undefined function 'helper'");
    check_link_error(HELPER, HELPER, "<source>:2: error: 'helper' is defined in more than one");
    check_link_error(CALLER, "float helper(float a) { return a; }", "does not match the definition of 'helper'");
    assert_null(linked(compiled(HELPER), NULL, "-enable-link-options", CL_INVALID_LINKER_OPTIONS));
    assert_null(linked(compiled(HELPER), NULL, "-D", CL_INVALID_LINKER_OPTIONS));
    assert_non_null(
        linked(compiled(CALLER), compiled(HELPER), "-DA=1 -I. -w -cl-std=CL1.2 -cl-opt-disable", CL_SUCCESS));
}

static void damaged_binaries_are_refused(void **state) {
    (void)state;
    enum { VERSION_OFFSET = 8 };
    struct blob binary = binary_of(build_program("kernel void test(global int *out) { *out = 1; }", NULL));
    unsigned char *bytes = binary.data;
    for (size_t at = 1; at < binary.size; at += at < 64 ? 1 : 37) {
        assert_null(loaded((struct blob){bytes, at}, CL_INVALID_BINARY));
        bytes[at] ^= 0x10;
        assert_null(loaded(binary, CL_INVALID_BINARY));
        bytes[at] ^= 0x10;
    }
    assert_null(loaded((struct blob){bytes, binary.size - 1}, CL_INVALID_BINARY));
    assert_contains(last_reason(), "truncated");
    bytes[VERSION_OFFSET]++;
    assert_null(loaded(binary, CL_INVALID_BINARY));
    assert_contains(last_reason(), "format version");
}

// Each object that uses the member has a constructor for it.
#define SHARED_MEMBER                                                                                                  \
    "int next(); template <class T> struct S { static T once; }; template <class T> T S<T>::once = next() * 0;"

static void the_constructors_of_every_object_run_in_order(void **state) {
    (void)state;
    const char *first = SHARED_MEMBER "int count = 1; int next() { return ++count; } int a = next() + S<int>::once;";
    const char *second = SHARED_MEMBER "extern int a; int b = next() + S<int>::once;"
                                       "kernel void test(global int *out) { *out = 10 * a + b; }";
    cl_program program = reloaded(
        linked(compiled_with(first, "-cl-std=CLC++"), compiled_with(second, "-cl-std=CLC++"), NULL, CL_SUCCESS));
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_int result = result_of_program(program); // the member may come before `a` or after
    assert_true(result == 24 || result == 34);
    assert_ok(clReleaseProgram(program));
}

static void one_old_object_makes_groups_uniform(void **state) {
    (void)state;
    cl_program program = linked(compiled_with(CALLER, "-cl-std=CL3.0"), compiled(HELPER), NULL, CL_SUCCESS);
    cl_kernel kernel = kernel_from(program, "test");
    SET_ARG(kernel, 0, (cl_mem){make_buffer(sizeof(cl_int), NULL)});
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){3}, (size_t[]){2}, 0, NULL, NULL),
                     CL_INVALID_WORK_GROUP_SIZE);
    assert_ok(clReleaseProgram(program));
}

static void an_option_makes_the_groups_of_a_binary_uniform(void **state) {
    (void)state;
    struct blob binary = binary_of(build_program("kernel void test() {}", "-cl-std=CL3.0"));
    for (int is_uniform = 0; is_uniform < 2; is_uniform++) {
        cl_program program = loaded(binary, CL_SUCCESS);
        assert_ok(clBuildProgram(program, 0, NULL, is_uniform ? "-cl-uniform-work-group-size" : NULL, NULL, NULL));
        cl_kernel kernel = kernel_from(program, "test");
        assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){3}, (size_t[]){2}, 0, NULL, NULL),
                         is_uniform ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS);
        assert_ok(clFinish(queue));
        assert_ok(clReleaseProgram(program));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_and_libraries_link_also_as_binaries),
        cmocka_unit_test(each_object_keeps_its_static_and_inline_functions),
        cmocka_unit_test(embedded_headers_may_have_folders),
        cmocka_unit_test(link_errors_name_the_symbol),
        cmocka_unit_test(damaged_binaries_are_refused),
        cmocka_unit_test(the_constructors_of_every_object_run_in_order),
        cmocka_unit_test(one_old_object_makes_groups_uniform),
        cmocka_unit_test(an_option_makes_the_groups_of_a_binary_uniform),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
