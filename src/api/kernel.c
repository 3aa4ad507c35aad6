// Kernel objects and their arguments.
#include "core/kernel.h"

#include "api/call.h"
#include "api/query.h"
#include "core/program.h"

#include <string.h>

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

// ---- Arguments ----

static inline cl_int check_argument_index(cl_kernel kernel, cl_uint index) {
    REQUIRE_HANDLE(kernel, OBJECT_KERNEL);
    REQUIRE(index < kernel->description->argument_count, CL_INVALID_ARG_INDEX,
            "kernel %s has %u arguments, and so no argument %u", kernel->description->name,
            kernel->description->argument_count, index);
    return CL_SUCCESS;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const struct argument_description *argument = &kernel->description->arguments[index];
    REQUIRE(size == argument->size, CL_INVALID_ARG_SIZE, "the value takes %u bytes, not %zu", argument->size, size);
    REQUIRE(value, CL_INVALID_ARG_VALUE, "the value is null");
    memcpy(kernel->block + argument->offset, value, size);
    return CL_SUCCESS;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    REQUIRE(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "a buffer takes %zu bytes, not %zu", sizeof(cl_mem), size);
    cl_mem buffer = NULL;
    if (value) memcpy(&buffer, value, sizeof(cl_mem));
    if (buffer) TRY(check_buffer(kernel->context, buffer));
    kernel->arguments[index].buffer = buffer;
    return CL_SUCCESS;
}

static cl_int set_local_size(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    REQUIRE(!value, CL_INVALID_ARG_VALUE, "local memory takes a size but no value");
    REQUIRE(size, CL_INVALID_ARG_SIZE, "the size of local memory is zero");
    kernel->arguments[index].local_size = size;
    return CL_SUCCESS;
}

static cl_int store_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    switch (kernel->description->arguments[index].kind) {
    case ARGUMENT_VALUE: return set_value(kernel, index, size, value);
    case ARGUMENT_LOCAL: return set_local_size(kernel, index, size, value);
    default: return set_buffer(kernel, index, size, value);
    }
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    TRY(check_argument_index(kernel, index));
    cl_int status = store_argument(kernel, index, size, value);
    REQUIRE(status == CL_SUCCESS, status, "argument %u of kernel %s: %s", index, kernel->description->name,
            failure_reason());
    kernel->arguments[index].is_set = true;
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return API_CALL(kernel, set_argument(kernel, index, size, value));
}

// ---- Queries ----

static cl_int kernel_info(cl_kernel kernel, const struct query *query) {
    REQUIRE_HANDLE(kernel, OBJECT_KERNEL);
    switch (query->name) {
    case CL_KERNEL_FUNCTION_NAME: return answer_string(query, kernel->description->name);
    case CL_KERNEL_NUM_ARGS: return answer_uint(query, kernel->description->argument_count);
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

static cl_int argument_info(cl_kernel kernel, cl_uint index, const struct query *query) {
    static const cl_kernel_arg_address_qualifier SPACES[] = {
        [ARGUMENT_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [ARGUMENT_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ARGUMENT_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [ARGUMENT_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
    };
    TRY(check_argument_index(kernel, index));
    REQUIRE(kernel->description->has_argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info");
    const struct argument_description *argument = &kernel->description->arguments[index];
    switch (query->name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return answer_uint(query, SPACES[argument->kind]);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer_uint(query, CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME: return answer_string(query, argument->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer_ulong(query, argument->type_qualifier);
    case CL_KERNEL_ARG_NAME: return answer_string(query, argument->name);
    default: return unknown_query(query);
    }
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity, void *value,
                          size_t *size) {
    return API_CALL(kernel, argument_info(kernel, index, &(struct query){name, capacity, value, size}));
}

// These two answers need the kernel's code, so the first of them generates it.
static cl_int answer_limit(const struct device_kernel *built, const struct query *query) {
    struct kernel_limits limits;
    struct text log = {0};
    cl_int status = variant_set_limits(built->variants, &log, &limits);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        status = FAIL(CL_OUT_OF_RESOURCES, "no code could be generated for the kernel: %s", text_string(&log));
    text_free(&log);
    TRY(status);
    if (query->name == CL_KERNEL_WORK_GROUP_SIZE) return answer_size(query, limits.max_group_size);
    return answer_ulong(query, limits.private_memory);
}

static cl_int answer_required_size(const struct kernel_description *description, const struct query *query) {
    const size_t size[3] = {description->required_size[0], description->required_size[1],
                            description->required_size[2]};
    return answer(query, size, sizeof size);
}

static cl_int work_group_info(cl_kernel kernel, cl_device_id device, const struct query *query) {
    REQUIRE_HANDLE(kernel, OBJECT_KERNEL);
    if (!device && kernel->program->device_count == 1) device = kernel->program->devices[0];
    REQUIRE_HANDLE(device, OBJECT_DEVICE);
    int position = context_device_index(kernel->context, device);
    REQUIRE(position >= 0 && kernel->on_device[position].description, CL_INVALID_DEVICE,
            "the kernel's program is not built for %s", device->info.name);
    const struct device_kernel *built = &kernel->on_device[position];
    switch (query->name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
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
