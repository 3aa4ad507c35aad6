#include "program/build.h"

#include "compiler/compiler.h"
#include "compiler/serialise.h"
#include "program/host_functions.h"

#include <stdlib.h>
#include <string.h>

static void destroy_build(struct object *object) {
    struct build *build = (struct build *)object;
    for (struct variant_set **set = build->variants; set && *set; set++) variant_set_free(*set);
    free(build->variants);
    free(build->by_name);
    if (build->source.foreign)
        build->source.device->ops->unload_foreign(build->source.device, build->source.foreign);
    else
        executable_free(build->source.executable);
    free(build->source.imports);
    release(build->variables);
    release(build->source.binary);
    release(build->source.device);
    free(build);
}

static bool restore_executable(void *data, struct reader *record, struct blob messages) {
    (void)messages;
    struct code_source *source = data;
    return (source->executable = executable_restore(source->binary->target, record));
}

static cl_int make_executable(void *data, struct text *log) {
    struct code_source *source = data;
    return executable_create(source->binary->target, source->binary->module, log, &source->executable);
}

static bool save_executable(void *data, struct text *record) {
    return executable_save(((struct code_source *)data)->executable, record);
}

static cl_int load_executable(struct code_source *source, struct text *log) {
    static const struct recipe RECIPE = {restore_executable, make_executable, save_executable};
    struct hash key = source->binary->key;
    hash_add_string(&key, "executable");
    return find_or_make(source->binary, key, &RECIPE, source, log);
}

static cl_int prepare_kernel(struct build *build, size_t index, struct text *log) {
    const struct kernel_description *kernel = &build->source.executable->kernels[index];
    build->variants[index] = variant_set_create(&build->source, index);
    if (!build->variants[index]) return OUT_OF_MEMORY();
    // Only the device's assembler can check inline assembly, and its errors belong in the build log, as do remarks.
    struct kernel_limits limits;
    return kernel->has_assembly || kernel->has_remarks ? variant_set_limits(build->variants[index], log, &limits)
                                                       : CL_SUCCESS;
}

static cl_int load_foreign(struct build *build, struct text *log) {
    TRY(build->source.device->ops->load_foreign(build->source.device, build->source.binary->bytes, log,
                                                &build->source.foreign));
    build->source.executable = &build->source.foreign->executable;
    return CL_SUCCESS;
}

static int compare_names(const void *first, const void *second) {
    const struct kernel_description *const *a = first, *const *b = second;
    return strcmp((*a)->name, (*b)->name);
}

static cl_int sort_kernels(struct build *build) {
    size_t count = build->source.executable->kernel_count;
    build->by_name = calloc(count + 1, sizeof *build->by_name);
    if (!build->by_name) return OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) build->by_name[i] = &build->source.executable->kernels[i];
    qsort(build->by_name, count, sizeof *build->by_name, compare_names);
    return CL_SUCCESS;
}

const struct kernel_description *build_find_kernel(const struct build *build, const char *name) {
    const struct kernel_description *wanted = &(struct kernel_description){.name = name};
    const struct kernel_description **found =
        bsearch(&wanted, build->by_name, build->source.executable->kernel_count, sizeof *build->by_name, compare_names);
    return found ? *found : NULL;
}

static cl_int prepare_kernels(cl_context context, struct build *build, bool needs_uniform_groups, struct text *log) {
    TRY(build->source.binary->module ? load_executable(&build->source, log) : load_foreign(build, log));
    TRY(host_functions_resolve(context, build->source.device, build->source.executable, log, &build->source.imports));
    TRY(sort_kernels(build));
    if (needs_uniform_groups) executable_require_uniform_groups(build->source.executable);
    size_t count = build->source.executable->kernel_count + build->source.executable->has_constructor;
    build->variants = calloc(count + 1, sizeof(struct variant_set *)); // ends in a null
    if (!build->variants) return OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) TRY(prepare_kernel(build, i, log));
    return CL_SUCCESS;
}

cl_int build_create(cl_context context, cl_device_id device, struct binary *binary, bool needs_uniform_groups,
                    struct text *log, struct build **build) {
    struct build *created = calloc(1, sizeof *created);
    if (!created) return OUT_OF_MEMORY();
    object_init(&created->source.object, OBJECT_INTERNAL, destroy_build);
    created->source.device = retain(device);
    created->source.binary = retain(binary);
    return HAND_OVER(prepare_kernels(context, created, needs_uniform_groups, log), created, build);
}
