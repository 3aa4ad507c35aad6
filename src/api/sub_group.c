// What a kernel's sub-groups are like. Their size is the device's, whatever the kernel and the launch.
#include "api/call.h"
#include "api/kernel.h"
#include "device/device.h"

struct input {
    size_t size;
    const size_t *value;
};

static bool is_range_size(size_t size) { return size && size <= 3 * sizeof(size_t) && size % sizeof(size_t) == 0; }

static cl_int answer_for_range(size_t lanes, struct input input, const struct query *query) {
    REQUIRE(input.value && is_range_size(input.size), CL_INVALID_VALUE,
            "the input must be a local size of one, two or three dimensions");
    if (query->name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE) return answer_size(query, lanes);
    size_t items = 1;
    for (size_t i = 0; i < input.size / sizeof(size_t); i++)
        REQUIRE(!__builtin_mul_overflow(items, input.value[i], &items), CL_INVALID_VALUE, "the local size overflows");
    return answer_size(query, items / lanes + (items % lanes != 0));
}

// The room for the answer says how many dimensions it has.
static cl_int answer_local_size(const struct device_kernel *built, size_t lanes, struct input input,
                                const struct query *query) {
    REQUIRE(input.value && input.size == sizeof(size_t), CL_INVALID_VALUE, "the input must be one size_t");
    struct kernel_limits limits;
    TRY(find_kernel_limits(built, &limits));
    const uint32_t *required = built->description->required_size;
    size_t count = *input.value, local[3] = {count * lanes, 1, 1};
    bool is_allowed = !required[0] || (required[0] == local[0] && required[1] == 1 && required[2] == 1);
    if (!count || count > limits.max_group_size / lanes || !is_allowed) local[0] = local[1] = local[2] = 0;
    size_t dimensions = query->capacity || query->value ? query->capacity / sizeof(size_t) : 3;
    return answer(query, local, min_size(max_size(dimensions, 1), 3) * sizeof(size_t));
}

static cl_int answer_most(const struct device_kernel *built, size_t lanes, const struct query *query) {
    struct kernel_limits limits;
    TRY(find_kernel_limits(built, &limits));
    return answer_size(query, divide_up(limits.max_group_size, lanes));
}

static cl_int sub_group_info(cl_kernel kernel, cl_device_id device, struct input input, const struct query *query) {
    TRY(check_kernel_device(kernel, &device));
    const struct device_kernel *built = kernel_on(kernel, device);
    size_t lanes = device->target.sub_group_size;
    switch (query->name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return answer_for_range(lanes, input, query);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return answer_local_size(built, lanes, input, query);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return answer_most(built, lanes, query);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return answer_size(query, 0);
    default: return unknown_query(query);
    }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input, size_t capacity, void *value, size_t *size) {
    return API_CALL(kernel, sub_group_info(kernel, device, (struct input){input_size, input},
                                           &(struct query){name, capacity, value, size}));
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void *input, size_t capacity, void *value, size_t *size) {
    return clGetKernelSubGroupInfo(kernel, device, name, input_size, input, capacity, value, size);
}
