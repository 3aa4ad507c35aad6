// Fills in the argument block of a launch, and notes the memory that it uses.
#include "commands/launch.h"
#include "memory/image.h"

#include <string.h>

// The buffer's flags play no part: kernels that store to a read-only buffer are wrong, but common, and work on other
// drivers. A kernel that finds pointers may find the address of a buffer that has one, and store through that.
enum access_mode argument_mode(const struct kernel_description *description, uint32_t index, bool has_address) {
    bool may_write = description->arguments[index].may_write || (has_address && description->finds_pointers);
    return may_write ? ACCESS_UPDATE : ACCESS_READ;
}

static cl_int bind_memory(struct command *command, cl_kernel kernel, uint32_t index, char **address) {
    cl_mem memory = kernel->arguments[index].buffer;
    if (!memory) return CL_SUCCESS;
    TRY(kernel_retain_buffer(kernel, index));
    enum access_mode mode = argument_mode(command->work.launch.description, index, memory->has_addresses);
    return command_take_buffer(command, memory, 0, memory->size, mode, command->event.queue->device->place, address);
}

static void bind_local(struct launch *launch, size_t size, uint64_t *offset) {
    *offset = round_up(launch->dynamic_local, LOCAL_ALIGNMENT);
    launch->dynamic_local = *offset + size;
}

// The block has the rest of an image, the whole of a sampler and a pointer without a buffer from when they were set.
cl_int bind_arguments(struct command *command, cl_kernel kernel, struct launch_facts *facts) {
    struct launch *launch = &command->work.launch;
    launch->arguments = memcpy(command->payload, kernel->block, launch->description->block_size);
    size_t fact_count = 0;
    for (uint32_t i = 0; i < launch->description->argument_count; i++) {
        const struct argument_description *parameter = &launch->description->arguments[i];
        const struct kernel_argument *argument = &kernel->arguments[i];
        if (parameter->kind == ARGUMENT_VALUE || argument->is_address) continue;
        void *slot = launch->arguments + parameter->offset;
        uint16_t fact = 0;
        switch (parameter->kind) {
        case ARGUMENT_LOCAL: bind_local(launch, argument->local_size, slot); break;
        case ARGUMENT_SAMPLER: fact = *(sampler_argument *)slot; break;
        case ARGUMENT_IMAGE:
            fact = ((struct image_argument *)slot)->format;
            TRY(bind_memory(command, kernel, i, &((struct image_argument *)slot)->pixels));
            break;
        default: TRY(bind_memory(command, kernel, i, slot));
        }
        if (fact && fact_count < MAX_IMAGE_FACTS) facts->images[fact_count++] = fact;
    }
    return CL_SUCCESS;
}
