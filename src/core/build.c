#include "core/build.h"

#include <stdlib.h>

static void destroy_binary(struct object *object) {
    struct binary *binary = (struct binary *)object;
    module_free(binary->module);
    free(binary->bytes.data);
    free(binary);
}

cl_int binary_create(struct module *module, struct binary **binary) {
    struct binary *created = calloc(1, sizeof *created);
    if (!created) {
        module_free(module);
        return OUT_OF_MEMORY();
    }
    object_init(&created->object, OBJECT_INTERNAL, destroy_binary);
    created->module = module;
    *binary = created;
    return CL_SUCCESS;
}

static void destroy_build(struct object *object) {
    struct build *build = (struct build *)object;
    for (struct variant_set **set = build->variants; set && *set; set++) variant_set_free(*set);
    free(build->variants);
    if (build->executable) executable_free(build->executable);
    release(build->variables);
    release(build->device);
    free(build);
}

static cl_int prepare_kernel(struct build *build, size_t index, struct text *log) {
    const struct kernel_description *kernel = &build->executable->kernels[index];
    build->variants[index] = variant_set_create(build, index);
    if (!build->variants[index]) return OUT_OF_MEMORY();
    // Only the device's assembler can check inline assembly, and its errors belong in the build log, as do remarks.
    struct kernel_limits limits;
    return kernel->has_assembly || kernel->has_remarks ? variant_set_limits(build->variants[index], log, &limits)
                                                       : CL_SUCCESS;
}

static cl_int prepare_kernels(struct build *build, const struct module *module, struct text *log) {
    TRY(executable_create(&build->device->target, module, log, &build->executable));
    size_t count = build->executable->kernel_count + build->executable->has_constructor;
    build->variants = calloc(count + 1, sizeof(struct variant_set *)); // ends in a null
    if (!build->variants) return OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) TRY(prepare_kernel(build, i, log));
    return CL_SUCCESS;
}

cl_int build_create(cl_device_id device, const struct module *module, struct text *log, struct build **build) {
    struct build *created = calloc(1, sizeof *created);
    if (!created) return OUT_OF_MEMORY();
    object_init(&created->object, OBJECT_INTERNAL, destroy_build);
    created->device = retain(device);
    pthread_mutex_init(&created->lock, NULL);
    cl_int status = prepare_kernels(created, module, log);
    if (status == CL_SUCCESS)
        *build = created;
    else
        release(created);
    return status;
}
