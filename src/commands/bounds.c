#include "commands/bounds.h"

#include "memory/svm.h"

#include <string.h>

static struct origin allocation_at(cl_context context, const char *pointer) {
    cl_mem allocation = svm_find(context, pointer);
    if (!allocation) return UNKNOWN_ORIGIN;
    struct origin origin = {(uintptr_t)allocation->host_pointer, allocation->size, "an SVM allocation"};
    release(allocation);
    return origin;
}

struct origin origin_at(cl_context context, const char *pointer) {
    if (!pointer) return NULL_ORIGIN;
    struct origin origin = allocation_at(context, pointer);
    if (origin.start != (uintptr_t)pointer) return origin;
    // It may just as well be the end of the allocation before.
    struct origin before = allocation_at(context, pointer - 1);
    return before.name ? (struct origin){before.start, before.size + origin.size, origin.name} : origin;
}

static struct extent extent_at(cl_context context, const char *pointer) {
    struct origin origin = origin_at(context, pointer);
    return (struct extent){(uintptr_t)pointer - origin.start, origin.size};
}

// A pointer into shared virtual memory is good for all of its allocation, also when it comes as a buffer.
static struct extent buffer_extent(cl_mem buffer) {
    if (buffer && buffer->host_pointer && buffer_uses_svm(buffer))
        return extent_at(buffer->context, buffer->host_pointer);
    return (struct extent){.size = buffer ? buffer->size : 0};
}

static struct extent extent_of(cl_kernel kernel, uint32_t index) {
    const struct argument_description *parameter = &kernel->description->arguments[index];
    const struct kernel_argument *argument = &kernel->arguments[index];
    if (parameter->kind == ARGUMENT_LOCAL) return (struct extent){.size = argument->local_size};
    if (parameter->kind != ARGUMENT_GLOBAL && parameter->kind != ARGUMENT_CONSTANT) return (struct extent){0};
    if (!argument->is_address) return buffer_extent(argument->buffer);
    const char *pointer;
    memcpy(&pointer, kernel->block + parameter->offset, sizeof pointer);
    return extent_at(kernel->context, pointer);
}

void bounds_bind(struct command *command, cl_kernel kernel) {
    if (!command->event.queue->device->target.checks_bounds) return;
    const struct launch *launch = &command->work.launch;
    struct launch_bounds *bounds = bounds_of(launch);
    bounds->context = command->event.context;
    for (uint32_t i = 0; i < launch->description->argument_count; i++) bounds->extents[i] = extent_of(kernel, i);
}
