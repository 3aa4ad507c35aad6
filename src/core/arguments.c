// Fills in the argument block of a launch, and notes the memory that it uses.
#include "core/launch.h"

#include <string.h>

// Kernels that store to a read-only buffer are wrong, but common, and work on other drivers. So the flag is believed
// only where it lets several devices keep their copies.
static enum access_mode mode_of(const struct argument_description *parameter, cl_mem buffer) {
    bool is_shared_input = buffer->flags & CL_MEM_READ_ONLY && buffer->context->device_count > 1;
    return parameter->may_write && !is_shared_input ? ACCESS_UPDATE : ACCESS_READ;
}

cl_int bind_arguments(struct command *command, cl_kernel kernel, struct launch_facts *facts) {
    (void)facts;
    struct launch *launch = &command->work.launch;
    launch->arguments = memcpy(command->payload, kernel->block, launch->description->block_size);
    for (uint32_t i = 0; i < launch->description->argument_count; i++) {
        const struct argument_description *parameter = &launch->description->arguments[i];
        if (parameter->kind == ARGUMENT_VALUE || kernel->arguments[i].is_address) continue;
        void *slot = launch->arguments + parameter->offset;
        cl_mem buffer = kernel->arguments[i].buffer;
        if (parameter->kind == ARGUMENT_LOCAL) {
            *(uint64_t *)slot = round_up(launch->dynamic_local, LOCAL_ALIGNMENT);
            launch->dynamic_local = *(uint64_t *)slot + kernel->arguments[i].local_size;
        } else if (buffer) {
            TRY(command_use_buffer(command, buffer, 0, buffer->size, mode_of(parameter, buffer),
                                   command->event.queue->device->place, slot));
        } else {
            *(void **)slot = NULL;
        }
    }
    return CL_SUCCESS;
}
