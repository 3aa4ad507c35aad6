// CUDA takes at most 65,535 groups in y and z. A larger range still runs each work-item once.
#include "support/runtime.h"

static void expect_each_item_once(const size_t global[3], const size_t local[3]) {
    static cl_uint words[1 << 20];
    size_t count = global[0] * global[1] * global[2], size = (count + 1) * sizeof *words;
    assert_true(size <= sizeof words);
    cl_mem buffer = make_buffer(size, NULL);
    assert_ok(try_fill(queue, buffer, 0, size));
    assert_ok(clEnqueueNDRangeKernel(queue, make_increment(buffer), 3, NULL, global, local, 0, NULL, NULL));
    read_buffer(buffer, words, size);
    for (size_t i = 0; i <= count; i++)
        if (words[i] != (i < count)) fail_msg("work-item %zu of %zu ran %u times", i, count, words[i]);
}

static void many_groups_in_y(void **state) {
    (void)state;
    expect_each_item_once((size_t[]){2, 65535, 1}, (size_t[]){1, 1, 1});
    expect_each_item_once((size_t[]){2, 65536, 2}, (size_t[]){2, 1, 1});
    expect_each_item_once((size_t[]){1, 3 * 140001, 1}, (size_t[]){1, 3, 1});
}

static void many_groups_in_z(void **state) {
    (void)state;
    expect_each_item_once((size_t[]){2, 2, 65536}, (size_t[]){1, 1, 1});
    expect_each_item_once((size_t[]){1, 1, 2 * 2 * 65535}, (size_t[]){1, 1, 2});
}

static void a_prime_size_with_groups_left_to_the_driver(void **state) {
    (void)state;
    expect_each_item_once((size_t[]){1, 100003, 1}, NULL);
    expect_each_item_once((size_t[]){3, 1, 100003}, NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_groups_in_y),
        cmocka_unit_test(many_groups_in_z),
        cmocka_unit_test(a_prime_size_with_groups_left_to_the_driver),
    };
    return RUN_ON_EACH_DEVICE(tests, argc, argv);
}
