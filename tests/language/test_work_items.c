// The work-item functions, under each of the facts that a launch can have.
#include "language/language.h"

enum { DIMENSIONS = 5 }; // that are queried: two are out of range

struct answers {
    cl_ulong global_id, local_id, group_id, global_size, local_size, enqueued_size, groups, offset;
};

struct item {
    struct answers fixed[DIMENSIONS], dynamic[DIMENSIONS];
    cl_ulong work_dim, local_linear_id;
};

static const char SOURCE_TEXT[] =
    "#define ASK(d) (answers){get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),"
    " get_local_size(d), get_enqueued_local_size(d), get_num_groups(d), get_global_offset(d)}\n" SOURCE(
        typedef struct { ulong a, b, c, d, e, f, g, h; } answers; typedef struct {
            answers fixed[5], dynamic[5];
            ulong work_dim, local_linear_id;
        } item;
        kernel void test(global item *items, uint count) {
            global item *own = &items[get_global_linear_id()];
            *own = (item){{ASK(0), ASK(1), ASK(2), ASK(3), ASK(4)}};
            for (uint d = 0; d < count; d++) own->dynamic[d] = ASK(d);
            own->work_dim = get_work_dim();
            own->local_linear_id = get_local_linear_id();
        });

struct range {
    cl_uint work_dim;
    size_t offset[DIMENSIONS], global[DIMENSIONS], local[DIMENSIONS];
};

static void check_item(const struct range *range, size_t index, const struct item *item) {
    size_t local_linear_id = 0, stride = 1;
    for (cl_uint d = 0; d < DIMENSIONS; d++) {
        size_t global = d < range->work_dim ? range->global[d] : 1, local = d < range->work_dim ? range->local[d] : 1;
        size_t id = index % global, offset = range->offset[d];
        const struct answers expected = {id + offset, id % local, id / local,     global,
                                         local,       local,      global / local, offset};
        assert_memory_equal(&item->fixed[d], &expected, sizeof expected);
        assert_memory_equal(&item->dynamic[d], &expected, sizeof expected);
        local_linear_id += id % local * stride;
        stride *= local;
        index /= global;
    }
    assert_int_equal(item->work_dim, range->work_dim);
    assert_int_equal(item->local_linear_id, local_linear_id);
}

static void every_function_in_every_dimension(void **state) {
    (void)state;
    static const struct range RANGES[] = {
        {1, {0}, {12}, {4}},
        {1, {0}, {5}, {1}},
        {2, {3, 100}, {6, 4}, {3, 2}},
        {3, {0}, {4, 6, 10}, {2, 3, 5}},
        {3, {1, 2, 3}, {4, 6, 10}, {4, 1, 2}},
        {1, {INT32_MAX - 8}, {8}, {2}},
        {1, {INT32_MAX - 3}, {8}, {2}},
        {3, {(size_t)1 << 40, UINT32_MAX, 0}, {4, 2, 2}, {2, 2, 1}},
    };
    static struct item items[240];
    cl_kernel kernel = kernel_from(build_program(SOURCE_TEXT, "-cl-std=CL3.0"), "test");
    SET_ARG(kernel, 1, (cl_uint){DIMENSIONS});
    for (const struct range *range = RANGES; range < RANGES + COUNT_OF(RANGES); range++) {
        memset(items, 0xFF, sizeof items);
        cl_mem buffer = make_buffer(sizeof items, items);
        SET_ARG(kernel, 0, buffer);
        assert_ok(clEnqueueNDRangeKernel(queue, kernel, range->work_dim, range->offset, range->global, range->local, 0,
                                         NULL, NULL));
        read_buffer(buffer, items, sizeof items);
        size_t count = 1;
        for (cl_uint d = 0; d < range->work_dim; d++) count *= range->global[d];
        for (size_t i = 0; i < count; i++) check_item(range, i, &items[i]);
    }
}

static void a_function_that_is_not_inlined_knows_its_work_item(void **state) {
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(
        __attribute__((noinline)) int own_id(void) { return get_global_id(0); }
        __attribute__((noinline)) int square(int a) { return a * a; } kernel void test(global int *out) {
            out[own_id()] = square(own_id()) + square(2);
        }));
    cl_int out[8] = {0};
    run_in_place(kernel, out, sizeof out, COUNT_OF(out), 2);
    for (size_t i = 0; i < COUNT_OF(out); i++) assert_int_equal(out[i], i * i + 4);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_in_every_dimension),
        cmocka_unit_test(a_function_that_is_not_inlined_knows_its_work_item),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
