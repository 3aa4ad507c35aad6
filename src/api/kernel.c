// Kernel objects.
#include "api/kernel.h"

#include "api/call.h"
#include "program/program.h"

// ---- Creation ----

static cl_int create_kernel(cl_program program, const char *name, cl_kernel *kernel) {
    REQUIRE_HANDLE(program, OBJECT_PROGRAM);
    REQUIRE(name, CL_INVALID_VALUE, "the kernel's name is null");
    return kernel_create(program, name, kernel);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel kernel = NULL;
    store_status(status, API_CALL(program, create_kernel(program, name, &kernel)));
    return kernel;
}

static cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count) {
    REQUIRE_HANDLE(program, OBJECT_PROGRAM);
    return kernels_create(program, capacity, kernels, count);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count) {
    return API_CALL(program, create_kernels(program, capacity, kernels, count));
}

static cl_int clone_kernel(cl_kernel original, cl_kernel *kernel) {
    REQUIRE_HANDLE(original, OBJECT_KERNEL);
    return kernel_clone(original, kernel);
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *status) {
    cl_kernel kernel = NULL;
    store_status(status, API_CALL(original, clone_kernel(original, &kernel)));
    return kernel;
}

cl_int clRetainKernel(cl_kernel kernel) { return API_CALL(kernel, retain_checked(kernel, OBJECT_KERNEL)); }
cl_int clReleaseKernel(cl_kernel kernel) { return API_CALL(kernel, release_checked(kernel, OBJECT_KERNEL)); }

// ---- Queries ----

static cl_int kernel_info(cl_kernel kernel, const struct query *query) {
    REQUIRE_HANDLE(kernel, OBJECT_KERNEL);
    switch (query->name) {
    case CL_KERNEL_FUNCTION_NAME: return answer_string(query, kernel->description->name);
    case CL_KERNEL_NUM_ARGS:
        return answer_uint(query, kernel->description->argument_count - kernel->description->is_foreign);
    case CL_KERNEL_REFERENCE_COUNT: return answer_reference_count(query, &kernel->object);
    case CL_KERNEL_CONTEXT: return answer_pointer(query, kernel->context);
    case CL_KERNEL_PROGRAM: return answer_pointer(query, kernel->program);
    case CL_KERNEL_ATTRIBUTES: return answer_string(query, kernel->description->attributes);
    default: return unknown_query(query);
    }
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(kernel, kernel_info(kernel, &(struct query){name, capacity, value, size}));
}

cl_int check_kernel_device(cl_kernel kernel, cl_device_id *device) {
    REQUIRE_HANDLE(kernel, OBJECT_KERNEL);
    if (!*device && kernel->program->device_count == 1) *device = kernel->program->devices[0];
    REQUIRE_HANDLE(*device, OBJECT_DEVICE);
    int position = context_device_index(kernel->context, *device);
    REQUIRE(position >= 0 && kernel->on_device[position].description, CL_INVALID_DEVICE,
            "the kernel's program is not built for %s", (*device)->info.name);
    return CL_SUCCESS;
}

cl_int find_kernel_limits(const struct device_kernel *built, struct kernel_limits *limits) {
    struct text log = {0};
    cl_int status = variant_set_limits(built->variants, &log, limits);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        status = FAIL(CL_OUT_OF_RESOURCES, "no code could be generated for the kernel: %s", text_string(&log));
    text_free(&log);
    return status;
}

static cl_int answer_limit(const struct device_kernel *built, const struct query *query) {
    struct kernel_limits limits;
    TRY(find_kernel_limits(built, &limits));
    if (query->name == CL_KERNEL_WORK_GROUP_SIZE) return answer_size(query, limits.max_group_size);
    return answer_ulong(query, limits.private_memory);
}

static cl_int answer_required_size(const struct kernel_description *description, const struct query *query) {
    const size_t size[3] = {description->required_size[0], description->required_size[1],
                            description->required_size[2]};
    return answer(query, size, sizeof size);
}

static cl_int work_group_info(cl_kernel kernel, cl_device_id device, const struct query *query) {
    TRY(check_kernel_device(kernel, &device));
    const struct device_kernel *built = kernel_on(kernel, device);
    switch (query->name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        if (device->info.every_group_fits) return answer_size(query, device->info.max_group_size);
        return answer_limit(built, query);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return answer_limit(built, query);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer_required_size(built->description, query);
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer_ulong(query, kernel_local_memory(kernel, built->description));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer_size(query, device->info.preferred_multiple);
    case CL_KERNEL_GLOBAL_WORK_SIZE: return FAIL(CL_INVALID_VALUE, "only a built-in kernel has a global size");
    default: return unknown_query(query);
    }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t capacity,
                                void *value, size_t *size) {
    return API_CALL(kernel, work_group_info(kernel, device, &(struct query){name, capacity, value, size}));
}
