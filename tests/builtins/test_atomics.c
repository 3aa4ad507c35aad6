// The atomic functions, with many work-items contending for one object in global or in local memory.
#include "builtins/evaluate.h"

enum { ITEMS = 4096, GROUP = 64 };

enum operation { ADD, SUB, INC, DEC, AND, OR, XOR, MIN, MAX, OPERATION_COUNT };

// Each statement applies the work-item's value v to the object at p. F(name) is the function, with its prefix.
struct statement {
    const char *text;
    enum operation operation;
};

static const struct statement OLD_STYLE[] = {
    {"F(add)(p, v);", ADD},
    {"F(sub)(p, v);", SUB},
    {"F(inc)(p);", INC},
    {"F(dec)(p);", DEC},
    {"F(and)(p, v);", AND},
    {"F(or)(p, v);", OR},
    {"F(xor)(p, v);", XOR},
    {"F(min)(p, v);", MIN},
    {"F(max)(p, v);", MAX},
    {"for (T old = 0, seen; (seen = F(cmpxchg)(p, old, (T)((U)old + v))) != old;) old = seen;", ADD},
    {"while (v) v = (U)F(xchg)(p, (T)0) + v, v = F(xchg)(p, v);", ADD},
};

static const struct statement C11_STYLE[] = {
    {"atomic_fetch_add(p, v);", ADD},
    {"atomic_fetch_sub_explicit(p, v, memory_order_relaxed);", SUB},
    {"atomic_fetch_and_explicit(p, v, memory_order_acquire, memory_scope_device);", AND},
    {"atomic_fetch_or_explicit(p, v, memory_order_release, memory_scope_device);", OR},
    {"atomic_fetch_xor_explicit(p, v, v & 1 ? memory_order_acq_rel : memory_order_relaxed);", XOR},
    {"atomic_fetch_min(p, v);", MIN},
    {"atomic_fetch_max(p, v);", MAX},
    {"T old = atomic_load(p); while (!atomic_compare_exchange_weak(p, &old, (T)((U)old + v)));", ADD},
    {"T old = 0; while (!atomic_compare_exchange_strong_explicit(p, &old, old ^ v, memory_order_acq_rel,"
     " memory_order_relaxed, memory_scope_device));",
     XOR},
    {"while (v) v = (U)atomic_exchange(p, (T)0) + v, v = atomic_exchange(p, v);", ADD},
    {"atomic_fetch_sub_explicit(p, v, memory_order_seq_cst, memory_scope_all_svm_devices);", SUB},
    {"atomic_fetch_min_explicit(p, v, memory_order_relaxed, memory_scope_all_svm_devices);", MIN},
    {"atomic_fetch_max_explicit(p, v, memory_order_relaxed, memory_scope_all_svm_devices);", MAX},
    {"atomic_fetch_xor_explicit(p, v, memory_order_relaxed, v & 256 ? memory_scope_all_svm_devices : "
     "memory_scope_device);",
     XOR},
};

static number apply(enum operation operation, const struct type *type, number object, number value) {
    uint64_t a = to_bits(type, object);
    uint64_t b = to_bits(type, value);
    const uint64_t results[OPERATION_COUNT] = {
        [ADD] = a + b,
        [SUB] = a - b,
        [INC] = a + 1,
        [DEC] = a - 1,
        [AND] = a & b,
        [OR] = a | b,
        [XOR] = a ^ b,
        [MIN] = value < object ? b : a,
        [MAX] = value > object ? b : a,
    };
    return from_bits(type, results[operation]);
}

struct style {
    const struct statement *statements;
    size_t count;
    const char *prefix, *object_prefix, *options;
};

// Statement s works on objects[s], or on a copy in local memory that each group writes to its own part of objects.
static cl_kernel contending_kernel(const struct style *style, const struct type *type, bool in_local) {
    char *text;
    size_t length;
    FILE *source = open_memstream(&text, &length);
    fprintf(source,
            "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
            "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
            "#define F(name) %s##name\n#define COUNT %zu\n#define IN_LOCAL %d\n"
            "typedef %s T;\ntypedef %s U;\ntypedef volatile %s %s%s *pointer;\n"
            "kernel void test(global T *objects, global T *values) {\n"
            "local T copies[COUNT];\n"
            "size_t i = get_local_id(0), own = get_group_id(0) * COUNT + i;\n"
            "if (IN_LOCAL && i < COUNT) copies[i] = objects[own];\n"
            "barrier(CLK_LOCAL_MEM_FENCE);\n",
            style->prefix, style->count, in_local, type->name, integer_type(type->bits, false)->name,
            in_local ? "local" : "global", style->object_prefix, type->name);
    for (size_t s = 0; s < style->count; s++)
        fprintf(source, "{ pointer p = (pointer)&%s[%zu]; T v = values[get_global_id(0)]; %s }\n",
                in_local ? "copies" : "objects", s, style->statements[s].text);
    fputs("barrier(CLK_LOCAL_MEM_FENCE);\nif (IN_LOCAL && i < COUNT) objects[own] = copies[i];\n}\n", source);
    fclose(source);
    cl_kernel kernel = kernel_from(build_program(text, style->options), "test");
    free(text);
    return kernel;
}

static void check_contention(const struct style *style, const struct type *type, bool in_local) {
    static number values[ITEMS], objects[ITEMS];
    size_t object_count = style->count * (in_local ? ITEMS / GROUP : 1);
    for (size_t i = 0; i < ITEMS; i++) {
        values[i] = from_bits(type, (next_random() | 0x00ff00ff00ff00ff) & ~(uint64_t)0x3000);
        objects[i] = from_bits(type, next_random());
    }
    cl_kernel kernel = contending_kernel(style, type, in_local);
    cl_mem buffers[] = {upload_numbers(type, objects, object_count), upload_numbers(type, values, ITEMS)};
    SET_ARG(kernel, 0, buffers[0]);
    SET_ARG(kernel, 1, buffers[1]);
    run_kernel(kernel, ITEMS, GROUP);

    for (size_t i = 0; i < ITEMS; i++) {
        number *own = &objects[in_local ? i / GROUP * style->count : 0];
        for (size_t s = 0; s < style->count; s++)
            own[s] = apply(style->statements[s].operation, type, own[s], values[i]);
    }
    number *results = download_numbers(type, buffers[0], object_count);
    for (size_t i = 0; i < object_count; i++)
        if (results[i] != objects[i])
            fail_msg("%s on %s %s gave %.0Lf, not %.0Lf", style->statements[i % style->count].text,
                     in_local ? "local" : "global", type->name, results[i], objects[i]);
    free(results);
}

static void check_style(struct style style, int last_type) {
    for (const struct type *type = &TYPES[INT]; type <= &TYPES[last_type]; type++) {
        check_contention(&style, type, false);
        check_contention(&style, type, true);
    }
}

static void atomic_functions_lose_no_update(void **state) {
    (void)state;
    check_style((struct style){OLD_STYLE, COUNT_OF(OLD_STYLE), "atomic_", ""}, UINT);
}

static void atom_functions_lose_no_update(void **state) {
    (void)state;
    check_style((struct style){OLD_STYLE, COUNT_OF(OLD_STYLE), "atom_", ""}, ULONG);
}

static void c11_functions_lose_no_update(void **state) {
    (void)state;
    check_style((struct style){C11_STYLE, COUNT_OF(C11_STYLE), "unused_", "atomic_", "-cl-std=CL2.0"}, ULONG);
}

static void run_with_ints(const char *source, cl_int *values, size_t count, size_t items) {
    cl_kernel kernel = kernel_from(build_program(source, "-cl-std=CL2.0"), "test");
    cl_mem buffer = make_buffer(count * sizeof *values, values);
    SET_ARG(kernel, 0, buffer);
    run_kernel(kernel, items, 0);
    read_buffer(buffer, values, count * sizeof *values);
}

static void each_work_item_gets_its_own_old_value(void **state) {
    (void)state;
    static cl_int slots[1 + ITEMS];
    memset(slots, 0, sizeof slots);
    run_with_ints("kernel void test(global int *p) { p[1 + atomic_inc(p)] += 1; }", slots, COUNT_OF(slots), ITEMS);
    for (size_t i = 0; i < COUNT_OF(slots); i++) assert_int_equal(slots[i], i ? 1 : ITEMS);
}

static void flags_floats_and_stores(void **state) {
    (void)state;
    static const char SOURCE[] =
        "kernel void test(global int *out) {"
        "    global atomic_flag *flag = (global atomic_flag *)&out[8];"
        "    out[0] = atomic_flag_test_and_set(flag);"
        "    out[1] = atomic_flag_test_and_set_explicit(flag, memory_order_acquire);"
        "    atomic_flag_clear_explicit(flag, memory_order_release, memory_scope_work_group);"
        "    global atomic_float *real = (global atomic_float *)&out[9];"
        "    atomic_init(real, 2.0f);"
        "    out[2] = atomic_exchange(real, 3.0f);"
        "    float expected = 4;"
        "    out[3] = atomic_compare_exchange_strong(real, &expected, 5.0f);"
        "    out[4] = expected;"
        "    out[5] = atomic_compare_exchange_strong(real, &expected, 6.0f);"
        "    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);"
        "    out[6] = atomic_load_explicit(real, memory_order_acquire);"
        "    atomic_store(real, 7.0f);"
        "    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);"
        "    out[7] = atomic_xchg((global float *)&out[9], 0.0f);"
        "}";
    cl_int results[10] = {0};
    run_with_ints(SOURCE, results, COUNT_OF(results), 1);
    assert_memory_equal(results, ((cl_int[]){0, 1, 2, 0, 3, 1, 6, 7, 0, 0}), sizeof results);
}

// Returns the objects after the kernel, whose T and A are the type and its atomic form. Its second argument is a copy.
static number *run_with_reals(const char *body, const struct type *type, const number *objects, size_t count,
                              size_t items) {
    char source[2048];
    snprintf(source, sizeof source,
             "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef %s T; typedef atomic_%s A;"
             "kernel void test(global A *objects, global T *values) { size_t i = get_global_id(0); %s }",
             type->name, type->name, body);
    cl_kernel kernel = kernel_from(build_program(source, "-cl-std=CL3.0"), "test");
    cl_mem buffers[] = {upload_numbers(type, objects, count), upload_numbers(type, objects, count)};
    SET_ARG(kernel, 0, buffers[0]);
    SET_ARG(kernel, 1, buffers[1]);
    run_kernel(kernel, items, GROUP);
    return download_numbers(type, buffers[0], count);
}

// Every sum on the way is an integer that a half holds.
static void updates_of_reals_are_not_lost(void **state) {
    (void)state;
    static const char BODY[] =
        "local A sum, most; bool is_first = get_local_id(0) == 0;"
        "if (is_first) atomic_store(&sum, (T)0), atomic_store(&most, (T)NAN);"
        "barrier(CLK_LOCAL_MEM_FENCE);"
        "T v = i % 4, position = (int)i - 500;"
        "atomic_fetch_add(&objects[0], v);"
        "atomic_fetch_sub_explicit(&objects[1], v, memory_order_acq_rel, memory_scope_all_devices);"
        "atomic_fetch_min_explicit(&objects[2], position, memory_order_relaxed);"
        "atomic_fetch_max_explicit(&objects[3], position, memory_order_release, memory_scope_all_devices);"
        "atomic_fetch_add(&objects[4], atomic_exchange(&objects[5], v));"
        "A *either = i % 2 ? (A *)&sum : (A *)&objects[6];"
        "atomic_fetch_add_explicit(either, v, memory_order_relaxed);"
        "atomic_fetch_sub(&sum, (T)1);"
        "atomic_fetch_max(&most, v);"
        "barrier(CLK_LOCAL_MEM_FENCE);"
        "if (is_first) atomic_fetch_add(&objects[7], atomic_load(&sum) + atomic_load(&most));";
    static const number ZEROS[8];
    for (const struct type *type = &TYPES[FLOAT]; type <= &TYPES[HALF]; type++) {
        number *got = run_with_reals(BODY, type, ZEROS, COUNT_OF(ZEROS), 1024);
        const int results[] = {got[0], got[1], got[2], got[3], got[4] + got[5], got[6], got[7]};
        assert_memory_equal(results, ((int[]){1536, -1536, -500, 523, 1536, 512, 3 * 1024 / GROUP}), sizeof results);
        free(got);
    }
}

// A GPU's own addition would flush subnormal floats.
static void updates_of_reals_keep_edge_cases(void **state) {
    (void)state;
    enum {
        EDGES = 16,
        PAIRS = EDGES * EDGES,
        OPERATIONS = 4
    }; // the last is to keep the value that an addition returns
    static const char BODY[] = "T v = values[i / 16];"
                               "atomic_store(&objects[768 + i], atomic_fetch_add(&objects[i], v));"
                               "atomic_fetch_min(&objects[256 + i], v); atomic_fetch_max(&objects[512 + i], v);";
    for (const struct type *type = &TYPES[FLOAT]; type <= &TYPES[HALF]; type++) {
        number tiny = ulp_at(type, 0), normal = ldexpl(0.5, type->min_exponent);
        const number sizes[EDGES / 2] = {0,        tiny, normal - tiny, normal, ldexpl(normal, 23), ldexpl(normal, 26),
                                         INFINITY, NAN};
        number objects[OPERATIONS * PAIRS];
        for (size_t i = 0; i < COUNT_OF(objects); i++) objects[i] = (i % 2 ? -1 : 1) * sizes[i % EDGES / 2];
        number *got = run_with_reals(BODY, type, objects, COUNT_OF(objects), PAIRS);
        for (size_t i = 0; i < COUNT_OF(objects); i++) {
            number old = objects[i], v = objects[i % PAIRS / EDGES];
            number expected = (number[]){round_to(type, old + v, rintl), fminl(old, v), fmaxl(old, v), old}[i / PAIRS];
            if (!are_identical(got[i], expected) && (i < PAIRS || got[i] != expected))
                fail_msg("operation %zu on the %s %La with %La gave %La", i / PAIRS, type->name, old, v, got[i]);
        }
        free(got);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atomic_functions_lose_no_update),  cmocka_unit_test(atom_functions_lose_no_update),
        cmocka_unit_test(c11_functions_lose_no_update),     cmocka_unit_test(each_work_item_gets_its_own_old_value),
        cmocka_unit_test(flags_floats_and_stores),          cmocka_unit_test(updates_of_reals_are_not_lost),
        cmocka_unit_test(updates_of_reals_keep_edge_cases),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
