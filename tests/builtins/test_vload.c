// Vector loads and stores, and asynchronous copies: each moves the elements that it names, and no others.
#include "builtins/evaluate.h"

enum { ELEMENTS = 2048, UNTOUCHED = 99, GROUP = 8, MAX_OPTIONS = 128 };

static number input(size_t i) { return i % 89; }

// Runs one work-group of a kernel from `in` to `out`, and returns `out`. T is the type, V its vector and N the width.
static number *run_copy(const char *source, const struct type *type, unsigned width) {
    static number in[ELEMENTS], out[ELEMENTS];
    for (size_t i = 0; i < ELEMENTS; i++) {
        in[i] = input(i);
        out[i] = UNTOUCHED;
    }
    char options[MAX_OPTIONS];
    const char *suffix = width_suffix(width);
    snprintf(options, sizeof options, "-DT=%s -DV=%s%s -DN=%u -Dload=vload%s -Dstore=vstore%s", type->name, type->name,
             suffix, width, suffix, suffix);
    cl_kernel kernel = kernel_from(build_program(source, options), "test");
    cl_mem buffers[] = {upload_numbers(type, in, ELEMENTS), upload_numbers(type, out, ELEMENTS)};
    SET_ARG(kernel, 0, buffers[0]);
    SET_ARG(kernel, 1, buffers[1]);
    const size_t size[] = {2, 2, GROUP / 4};
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, size, size, 0, NULL, NULL));
    return download_numbers(type, buffers[1], ELEMENTS);
}

static void expect_element(const number *out, size_t i, number expected, const struct type *type, unsigned width) {
    if (out[i] != expected) fail_msg("%s%u: element %zu is %Lg, not %Lg", type->name, width, i, out[i], expected);
}

#define ITEM "size_t i = get_local_id(0) + 2 * get_local_id(1) + 4 * get_local_id(2);"

static void unaligned_vectors_pass_through_every_address_space(void **state) {
    (void)state;
    static const char SOURCE[] =
        "kernel void test(constant T *in, global T *out) {" ITEM "    local T shared[8 * N + 1];"
        "    T own[2 * N + 1];"
        "    store(load(i, in + 1), i, shared + 1);"
        "    barrier(CLK_LOCAL_MEM_FENCE);"
        "    store(load(7 - i, shared + 1), i % 2, own + 1);"
        "    store(load(i % 2, own + 1), 2 * (7 - i), out + 1);"
        "}";
    for (size_t t = UCHAR; t <= DOUBLE; t += t < ULONG ? 2 : 1) {
        for (size_t w = 1; w < COUNT_OF(WIDTHS); w++) {
            unsigned width = WIDTHS[w];
            number *out = run_copy(SOURCE, &TYPES[t], width);
            expect_element(out, 0, UNTOUCHED, &TYPES[t], width);
            for (size_t i = 0; i + 1 < ELEMENTS; i++) {
                size_t vector = i / width;
                bool is_written = vector % 2 == 0 && vector < 2 * GROUP;
                expect_element(out, i + 1, is_written ? input(1 + vector / 2 * width + i % width) : UNTOUCHED,
                               &TYPES[t], width);
            }
            free(out);
        }
    }
}

// Small ushorts are subnormal halves, which survive the trip through float.
static void aligned_halves_of_width_three_are_four_apart(void **state) {
    (void)state;
    static const char SOURCE[] =
        "kernel void test(global half *in, global half *out) {" ITEM "    vstorea_half3(vload_half3(i, in), i, out);"
        "    vstore_half3(vloada_half3(i, in), i, out + 100);"
        "}";
    const struct type *type = &TYPES[USHORT];
    number *out = run_copy(SOURCE, type, 3);
    for (size_t i = 0; i < 4 * GROUP; i++)
        expect_element(out, i, i % 4 < 3 ? input(i / 4 * 3 + i % 4) : UNTOUCHED, type, 3);
    for (size_t i = 0; i <= 3 * GROUP; i++)
        expect_element(out, 100 + i, i < 3 * GROUP ? input(i / 3 * 4 + i % 3) : UNTOUCHED, type, 3);
    free(out);
}

// Vector k of the result is vector `source` of the input, or untouched if that is negative.
static int copied_from(size_t k) {
    if (k < 21) return (int)k;
    return k >= 30 && k < 30 + 2 * 11 && k % 2 == 0 ? (int)(k - 30) / 2 * 3 : -1;
}

static void asynchronous_copies_move_whole_vectors(void **state) {
    (void)state;
    static const char SOURCE[] = "kernel void test(global V *in, global V *out) {"
                                 "    local V plain[21], strided[11];"
                                 "    prefetch(in, 21);"
                                 "    event_t events[2];"
                                 "    events[0] = async_work_group_copy(plain, in, 21, 0);"
                                 "    events[1] = async_work_group_strided_copy(strided, in, 11, 3, 0);"
                                 "    wait_group_events(2, events);"
                                 "    event_t event = async_work_group_copy(out, plain, 21, 0);"
                                 "    event = async_work_group_strided_copy(out + 30, strided, 11, 2, event);"
                                 "    wait_group_events(1, &event);"
                                 "}";
    for (size_t t = 0; t < 2 * TYPE_COUNT; t++) {
        const struct type *type = &TYPES[t % TYPE_COUNT];
        unsigned width = WIDTHS[t % COUNT_OF(WIDTHS)];
        unsigned stride = width == 3 ? 4 : width;
        number *out = run_copy(SOURCE, type, width);
        for (size_t i = 0; i < ELEMENTS; i++) {
            int source = copied_from(i / stride);
            expect_element(out, i, source < 0 ? UNTOUCHED : input(source * stride + i % stride), type, width);
        }
        free(out);
    }
}

// x86 has no instruction that gathers, scatters or, before AVX-512, masks elements so small.
static void halves_are_gathered_scattered_and_masked(void **state) {
    (void)state;
    enum { ITEMS = 256, GROUP_SIZE = 64 };
    cl_kernel kernel = build_kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                    "kernel void test(global half *in, global half *out, half step) {"
                                    "    int i = get_global_id(0), own = get_local_id(0);"
                                    "    local half shared[64];"
                                    "    half x = in[i * 7 % 256], sum = 0;"
                                    "    for (half left = x; left > 0; left -= step) sum += in[2 * i + 1];"
                                    "    shared[own] = sum;"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);"
                                    "    if (x > 20) out[i] = shared[63 - own] + in[i];"
                                    "    if (x < 70) out[256 + i * 5 % 256] = -x;"
                                    "}");
    const struct type *type = &TYPES[HALF];
    number in[2 * ITEMS], out[2 * ITEMS];
    for (size_t i = 0; i < COUNT_OF(in); i++) {
        in[i] = input(i);
        out[i] = UNTOUCHED;
    }
    cl_mem buffers[] = {upload_numbers(type, in, COUNT_OF(in)), upload_numbers(type, out, COUNT_OF(out))};
    cl_half step = to_bits(type, 8);
    SET_ARG(kernel, 0, buffers[0]);
    SET_ARG(kernel, 1, buffers[1]);
    SET_ARG(kernel, 2, step);
    run_kernel(kernel, ITEMS, GROUP_SIZE);
    number *got = download_numbers(type, buffers[1], COUNT_OF(out));
    for (size_t i = 0; i < ITEMS; i++) {
        size_t mirrored = i ^ (GROUP_SIZE - 1);
        number x = in[i * 7 % ITEMS], sum = ceill(in[mirrored * 7 % ITEMS] / 8) * in[2 * mirrored + 1];
        expect_element(got, i, x > 20 ? sum + in[i] : UNTOUCHED, type, 1);
        expect_element(got, ITEMS + i * 5 % ITEMS, x < 70 ? -x : UNTOUCHED, type, 1);
    }
    free(got);
}

// A back end may store these in pieces, straight from the register that holds the sum.
static void sums_keep_their_bits_in_narrow_and_packed_stores(void **state) {
    (void)state;
    static const char SOURCE[] = "struct __attribute__((packed)) sums { uint low; ushort lower; uchar lowest;"
                                 "                                      double wide; float narrow; };"
                                 "kernel void test(global struct sums *s, double a, float b) {"
                                 "    s->low = as_ulong(a + 1);"
                                 "    s->lower = as_uint(b + 1);"
                                 "    s->lowest = as_uint(b + 2);"
                                 "    s->wide = a + 2;"
                                 "    s->narrow = b + 3;"
                                 "}";
    const cl_double a = 0x1.23456789abcdep20;
    const cl_float b = 0x1.23456ap10F;
    struct __attribute__((packed)) {
        cl_uint low;
        cl_ushort lower;
        cl_uchar lowest;
        cl_double wide;
        cl_float narrow;
    } got, expected = {0x789abcde, 0xc2b5, 0xb5, a + 2, b + 3};
    cl_kernel kernel = kernel_from(build_program(SOURCE, ""), "test");
    cl_mem buffer = make_buffer(sizeof got, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, a);
    SET_ARG(kernel, 2, b);
    run_kernel(kernel, 1, 1);
    read_buffer(buffer, &got, sizeof got);
    assert_memory_equal(&got, &expected, sizeof got);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unaligned_vectors_pass_through_every_address_space),
        cmocka_unit_test(aligned_halves_of_width_three_are_four_apart),
        cmocka_unit_test(halves_are_gathered_scattered_and_masked),
        cmocka_unit_test(asynchronous_copies_move_whole_vectors),
        cmocka_unit_test(sums_keep_their_bits_in_narrow_and_packed_stores),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
