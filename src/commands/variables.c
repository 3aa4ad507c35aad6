// The variables lie in a buffer that the application never sees, so launches that use them are ordered by its hazards.
#include "commands/variables.h"

#include "commands/launch.h"
#include "memory/residency.h"
#include "schedule/queue.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cl_int variables_bind(struct command *command, const struct build *build) {
    struct launch *launch = &command->work.launch;
    if (!launch->description->uses_variables) return CL_SUCCESS;
    launch->info.variables = build->variables_address;
    enum access_mode mode = build->executable->variables.global_size ? ACCESS_UPDATE : ACCESS_READ;
    return command_use_buffer(command, build->variables, 0, build->variables->size, mode, build->device->place, NULL);
}

static cl_int write_content(struct build *build, cl_command_queue queue, size_t offset) {
    const struct variable_block *block = &build->executable->variables;
    char *content = calloc(build->variables->size, 1), *start = content + offset;
    if (!content) return OUT_OF_MEMORY();
    memcpy(start, block->content, block->size);
    for (size_t i = 0; i < block->address_count; i++) {
        uint64_t address; // which a packed struct may leave unaligned
        memcpy(&address, start + block->addresses[i], sizeof address);
        address += build->variables_address;
        memcpy(start + block->addresses[i], &address, sizeof address);
    }
    size_t size = build->variables->size;
    struct copy_side to = {.buffer = build->variables, .row_pitch = size, .slice_pitch = size};
    struct copy_side from = {.host = content, .row_pitch = size, .slice_pitch = size};
    struct request request = {queue, CL_COMMAND_WRITE_BUFFER, .blocking = true};
    cl_int status = enqueue_copy(&request, &to, &from, (size_t[]){size, 1, 1});
    free(content);
    return status;
}

static cl_int create_block(struct build *build, cl_command_queue queue) {
    const struct variable_block *block = &build->executable->variables;
    char *storage;
    if (!build->variables)
        TRY(buffer_create(queue->context, CL_MEM_READ_WRITE, block->size + block->alignment, NULL, &build->variables));
    TRY(residency_storage(build->variables->residency, build->device->place, &storage));
    build->variables_address = round_up((uintptr_t)storage, block->alignment);
    return write_content(build, queue, build->variables_address - (uintptr_t)storage);
}

static cl_int initialise(struct build *build, cl_command_queue queue) {
    if (build->executable->variables.content) TRY(create_block(build, queue));
    if (!build->executable->has_constructor) return CL_SUCCESS;
    TRY(enqueue_constructor(&(struct request){queue, CL_COMMAND_TASK}, build));
    return queue_finish(queue);
}

static cl_int prepare(struct build *build, cl_context context) {
    cl_command_queue queue;
    TRY(queue_create(context, build->device, 0, &queue));
    cl_int status = initialise(build, queue);
    release(queue);
    build->is_prepared = status == CL_SUCCESS;
    return status;
}

// Preparing waits for commands, which a fork does not. So this is no lock: a child takes over its parent's claim.
static void claim(struct build *build) {
    for (pid_t self = getpid();;) {
        unsigned seen = bell_read(&build->preparer_left);
        if (atomic_exchange(&build->preparer, self) != self) return;
        bell_wait(&build->preparer_left, seen, 0, FOR_EVER);
    }
}

cl_int variables_prepare(struct build *build, cl_context context) {
    const struct executable *executable = build->executable;
    if ((!executable->variables.content && !executable->has_constructor) || build->is_prepared) return CL_SUCCESS;
    claim(build);
    cl_int status = build->is_prepared ? CL_SUCCESS : prepare(build, context);
    build->preparer = 0;
    bell_ring(&build->preparer_left, INT_MAX);
    return status;
}
