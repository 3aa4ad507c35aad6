#include "schedule/command.h"

#include "device/report.h"
#include "memory/residency.h"
#include "schedule/callback.h"

#include <stdlib.h>
#include <string.h>

void command_drop_resources(struct command *command) {
    for (size_t i = 0; i < command->dependency_count; i++) release(command->dependencies[i].on);
    if (command->dependencies != command->few_dependencies) free(command->dependencies);
    command->dependencies = command->few_dependencies;
    command->dependency_count = 0;

    // The ranges stay, since later commands look at them until this one has finished.
    for (unsigned i = 0; i < command->access_count; i++) {
        release(command->accesses[i].buffer);
        command->accesses[i].buffer = NULL;
    }
    if (command->report && !context_has_lost(command->event.context, command->event.queue->device))
        report_free(command->event.queue->device, command->report);
    command->report = NULL;
    release(command->held);
    release(command->model);
    release(command->opening);
    command->held = command->model = command->opening = NULL;
}

static void destroy(struct object *object) {
    struct command *command = (struct command *)object;
    command_drop_resources(command);
    callbacks_discard(command);
    release(command->event.queue ? (void *)command->event.queue : command->event.context);
    free(command->work.reason);
    free(command);
}

struct command *command_create(cl_context context, cl_command_queue queue, cl_command_type type, size_t accesses,
                               size_t payload_size) {
    size_t fixed_size = sizeof(struct command) + accesses * sizeof(struct access);
    size_t size;
    if (__builtin_add_overflow(fixed_size + BUFFER_ALIGNMENT, payload_size, &size)) return NULL;
    struct command *command = malloc(size);
    if (!command) return NULL;

    char *end = (char *)command + fixed_size;
    *command = (struct command){
        .event = {.context = context, .queue = queue, .type = type},
        .status = CL_SUBMITTED,
        .accesses = (struct access *)(command + 1),
        .payload = end + -(uintptr_t)end % BUFFER_ALIGNMENT,
        .dependencies = command->few_dependencies,
        .dependency_capacity = COUNT_OF(command->few_dependencies),
    };
    object_init(&command->event.object, OBJECT_EVENT, destroy);
    retain(queue ? (void *)queue : context);
    return command;
}

cl_int command_take_buffer(struct command *command, cl_mem buffer, size_t offset, size_t size, enum access_mode mode,
                           unsigned place, char **address) {
    size_t start = buffer_start(buffer) + offset;
    if (buffer_needs_strict_order(buffer, command->work.kind == WORK_LAUNCH)) command->is_opaque = true;
    const char *visible = residency_visible_address(buffer->residency);
    command->accesses[command->access_count++] = (struct access){
        .mode = mode,
        .place = place,
        .buffer = buffer,
        .start = start,
        .end = start + size,
        .space = visible ? NULL : buffer->residency,
        .base = (uintptr_t)visible,
    };
    if (mode == ACCESS_READ_ANYWHERE) return CL_SUCCESS;
    char *storage;
    TRY(residency_storage(buffer->residency, place, &storage));
    if (address) *address = storage + start;
    return CL_SUCCESS;
}

cl_int command_use_buffer(struct command *command, cl_mem buffer, size_t offset, size_t size, enum access_mode mode,
                          unsigned place, char **address) {
    return command_take_buffer(command, retain(buffer), offset, size, mode, place, address);
}

void command_use_host(struct command *command, const void *address, size_t size, enum access_mode mode) {
    command->accesses[command->access_count++] =
        (struct access){.mode = mode, .start = (uintptr_t)address, .end = (uintptr_t)address + size};
}

void command_copy_accesses(struct command *command, const struct access *accesses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        command->accesses[command->access_count++] = accesses[i];
        if (accesses[i].buffer) retain(accesses[i].buffer);
    }
}

struct access *image_written_by(const struct command *command) {
    if (command->work.kind != WORK_COPY && command->work.kind != WORK_FILL) return NULL;
    struct access *destination = &command->accesses[command->access_count - 1];
    return destination->buffer && destination->buffer->image ? destination : NULL;
}

cl_int command_depend(struct command *command, struct command *on, bool is_needed) {
    if (command->dependency_count == command->dependency_capacity) {
        struct dependency *grown = malloc(2 * command->dependency_capacity * sizeof *grown);
        if (!grown) return OUT_OF_MEMORY();
        memcpy(grown, command->dependencies, command->dependency_count * sizeof *grown);
        if (command->dependencies != command->few_dependencies) free(command->dependencies);
        command->dependencies = grown;
        command->dependency_capacity *= 2;
    }
    command->dependencies[command->dependency_count++] = (struct dependency){retain(on), is_needed};
    return CL_SUCCESS;
}

const char *command_name(const struct command *command) {
    if (command->work.kind == WORK_LAUNCH) return command->work.launch.description->name;
    if (command->work.kind == WORK_WAIT) return "wait for a stream";
    if (!command->event.queue && command->work.kind == WORK_COPY) return "move";
    switch (command->event.type) {
    case CL_COMMAND_NDRANGE_KERNEL:
    case CL_COMMAND_TASK: return "empty range";
    case CL_COMMAND_NATIVE_KERNEL: return "native kernel";
    case CL_COMMAND_READ_IMAGE:
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_BUFFER_RECT: return "read";
    case CL_COMMAND_WRITE_IMAGE:
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_BUFFER_RECT: return "write";
    case CL_COMMAND_COPY_BUFFER:
    case CL_COMMAND_COPY_BUFFER_RECT:
    case CL_COMMAND_COPY_IMAGE:
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
    case CL_COMMAND_MEMCPY_INTEL:
    case CL_COMMAND_SVM_MEMCPY: return "copy";
    case CL_COMMAND_FILL_BUFFER:
    case CL_COMMAND_FILL_IMAGE:
    case CL_COMMAND_MEMFILL_INTEL:
    case CL_COMMAND_SVM_MEMFILL: return "fill";
    case CL_COMMAND_MAP_BUFFER:
    case CL_COMMAND_MAP_IMAGE:
    case CL_COMMAND_SVM_MAP: return "map";
    case CL_COMMAND_UNMAP_MEM_OBJECT:
    case CL_COMMAND_SVM_UNMAP: return "unmap";
    case CL_COMMAND_MIGRATE_MEM_OBJECTS:
    case CL_COMMAND_MIGRATEMEM_INTEL:
    case CL_COMMAND_SVM_MIGRATE_MEM: return "migrate";
    case CL_COMMAND_SVM_FREE: return "free";
    case CL_COMMAND_BARRIER: return "barrier";
    case CL_COMMAND_COMMAND_BUFFER_KHR: return "command buffer";
    case CL_COMMAND_USER: return "user event";
    default: return "marker";
    }
}

void list_push(struct command_list *list, struct command *command) {
    command->next = NULL;
    list_move_all(list, &(struct command_list){command, command});
}

struct command *list_pop(struct command_list *list) {
    struct command *command = list->first;
    if (command) list->first = command->next;
    return command;
}

void list_move_all(struct command_list *to, struct command_list *from) {
    if (!from->first) return;
    *(to->first ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    from->first = NULL;
}
