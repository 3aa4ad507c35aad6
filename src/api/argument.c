// Setting and describing the arguments of a kernel.
#include "api/argument.h"

#include "api/call.h"
#include "api/memory.h"
#include "api/query.h"
#include "memory/image.h"
#include "memory/sampler.h"

#include <string.h>

cl_int check_argument_index(cl_kernel kernel, cl_uint index) {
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

// A buffer over a CUDA pointer may start anywhere, and a misaligned access would end CUDA for the process.
static cl_int check_argument_buffer(cl_kernel kernel, const struct argument_description *argument, cl_mem buffer) {
    TRY(check_buffer(kernel->context, buffer));
    REQUIRE(!argument->pointee_alignment || !buffer_is_fixed(buffer) ||
                buffer_position(buffer) % argument->pointee_alignment == 0,
            CL_INVALID_ARG_VALUE, "the buffer's address %#lx is not aligned to the %u bytes of its type",
            buffer_position(buffer), argument->pointee_alignment);
    return CL_SUCCESS;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    REQUIRE(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "a buffer takes %zu bytes, not %zu", sizeof(cl_mem), size);
    cl_mem buffer = NULL;
    if (value) memcpy(&buffer, value, sizeof(cl_mem));
    const struct argument_description *argument = &kernel->description->arguments[index];
    bool is_value = !buffer || (argument->may_be_value && !memory_exists(buffer));
    if (!is_value) TRY(check_argument_buffer(kernel, argument, buffer));
    memcpy(kernel->block + argument->offset, &buffer, sizeof(cl_mem));
    kernel_set_buffer(kernel, index, is_value ? NULL : buffer);
    return CL_SUCCESS;
}

static cl_int set_image(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const struct argument_description *argument = &kernel->description->arguments[index];
    REQUIRE(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "an image takes %zu bytes, not %zu", sizeof(cl_mem), size);
    cl_mem image = NULL;
    if (value) memcpy(&image, value, sizeof(cl_mem));
    REQUIRE(image, CL_INVALID_MEM_OBJECT, "the image is null");
    TRY(check_image(kernel->context, image));
    REQUIRE(image->image->type == argument->image_type, CL_INVALID_MEM_OBJECT, "the image is not an %s",
            argument->type_name);
    REQUIRE(argument->access != CL_KERNEL_ARG_ACCESS_READ_ONLY || !(image->flags & CL_MEM_WRITE_ONLY),
            CL_INVALID_ARG_VALUE, "the kernel reads an image that is CL_MEM_WRITE_ONLY");
    REQUIRE(argument->access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY || !(image->flags & CL_MEM_READ_ONLY),
            CL_INVALID_ARG_VALUE, "the kernel writes an image that is CL_MEM_READ_ONLY");
    *(struct image_argument *)(kernel->block + argument->offset) = image_as_argument(image->image);
    kernel_set_buffer(kernel, index, image);
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    REQUIRE(size == sizeof(cl_sampler), CL_INVALID_ARG_SIZE, "a sampler takes %zu bytes, not %zu", sizeof(cl_sampler),
            size);
    cl_sampler sampler = NULL;
    if (value) memcpy(&sampler, value, sizeof(cl_sampler));
    REQUIRE_HANDLE(sampler, OBJECT_SAMPLER);
    REQUIRE(sampler->context == kernel->context, CL_INVALID_CONTEXT, "the sampler belongs to another context");
    *(sampler_argument *)(kernel->block + kernel->description->arguments[index].offset) =
        sampler_code(sampler->state.is_normalised, sampler->state.addressing, sampler->state.filter);
    return CL_SUCCESS;
}

static cl_int set_local_size(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    REQUIRE(!value, CL_INVALID_ARG_VALUE, "local memory takes a size but no value");
    kernel->arguments[index].local_size = size;
    return CL_SUCCESS;
}

static cl_int store_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    switch (kernel->description->arguments[index].kind) {
    case ARGUMENT_VALUE: return set_value(kernel, index, size, value);
    case ARGUMENT_LOCAL: return set_local_size(kernel, index, size, value);
    case ARGUMENT_IMAGE: return set_image(kernel, index, size, value);
    case ARGUMENT_SAMPLER: return set_sampler(kernel, index, size, value);
    default: return set_buffer(kernel, index, size, value);
    }
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    TRY(check_argument_index(kernel, index));
    cl_int status = store_argument(kernel, index, size, value);
    REQUIRE(status == CL_SUCCESS, status, "argument %u of kernel %s: %s", index, kernel->description->name,
            failure_reason());
    kernel->arguments[index].is_set = true;
    kernel->arguments[index].is_address = false;
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return API_CALL(kernel, set_argument(kernel, index, size, value));
}

cl_int set_address_argument(cl_kernel kernel, cl_uint index, const void *address, bool is_svm, cl_int code) {
    TRY(check_argument_index(kernel, index));
    const struct argument_description *argument = &kernel->description->arguments[index];
    REQUIRE(argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT, code,
            "argument %u of kernel %s is not a pointer to global or constant memory", index, kernel->description->name);
    kernel_set_address(kernel, index, address, is_svm);
    return CL_SUCCESS;
}

static cl_int argument_info(cl_kernel kernel, cl_uint index, const struct query *query) {
    static const cl_kernel_arg_address_qualifier SPACES[] = {
        [ARGUMENT_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,     [ARGUMENT_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ARGUMENT_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT, [ARGUMENT_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
        [ARGUMENT_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,      [ARGUMENT_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
    };
    TRY(check_argument_index(kernel, index));
    REQUIRE(!kernel->description->is_foreign, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "CUDA's code does not describe its parameters");
    REQUIRE(kernel->description->has_argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info");
    const struct argument_description *argument = &kernel->description->arguments[index];
    switch (query->name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return answer_uint(query, SPACES[argument->kind]);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer_uint(query, argument->access);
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
