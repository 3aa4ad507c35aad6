// The commands that are given addresses. Each becomes a command on the allocations that hold them.
#include "base/gate.h"
#include "commands/launch.h"
#include "commands/sharing.h"
#include "memory/svm.h"
#include "schedule/graph.h"

#include <string.h>

// ---- Launches ----

static bool is_within_reach(const struct command *command, cl_mem buffer) {
    unsigned place = command->event.queue->device->place;
    return buffer_place(buffer, place) == place;
}

// Takes the caller's reference.
static cl_int use_whole(struct command *command, cl_mem buffer, enum access_mode mode) {
    if (is_within_reach(command, buffer))
        return command_take_buffer(command, buffer, 0, buffer->size, mode, command->event.queue->device->place, NULL);
    // A kernel may be given another device's memory, and reaches it if the application has told CUDA to let it.
    command_use_host(command, buffer->host_pointer, buffer->size, mode);
    release(buffer);
    return CL_SUCCESS;
}

static cl_int bind_address(struct command *command, cl_kernel kernel, uint32_t index) {
    const struct device_info *info = &command->event.queue->device->info;
    const char *pointer;
    memcpy(&pointer, kernel->block + kernel->description->arguments[index].offset, sizeof pointer);
    if (!pointer) return CL_SUCCESS;
    command->is_opaque = true;
    cl_mem buffer = kernel->arguments[index].buffer;
    if (buffer) TRY(kernel_retain_buffer(kernel, index));
    // A pointer may be just past the end of its allocation.
    if (!buffer) buffer = find_by_address(kernel->context, pointer) ?: find_by_address(kernel->context, pointer - 1);
    if (buffer) return use_whole(command, buffer, argument_mode(command->work.launch.description, index, true));
    REQUIRE(!kernel->arguments[index].is_svm || info->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_INVALID_OPERATION,
            "argument %u of kernel %s, %p, is in no SVM allocation, and %s cannot reach other host memory", index,
            kernel->description->name, pointer, info->name);
    return CL_SUCCESS;
}

// A list may name memory that is CUDA's, and may outlive its allocations if the kernel has no way to reach them.
static cl_int bind_list(struct command *command, const struct pointer_list *list) {
    const struct kernel_description *description = command->work.launch.description;
    for (size_t i = 0; i < list->count; i++) {
        const struct listed_pointer *item = &list->items[i];
        command->is_opaque = true;
        cl_mem buffer = item->buffer ?: find_by_address(command->event.context, item->address);
        if (item->buffer && !retain_if_alive(buffer))
            REQUIRE(!description->finds_pointers, CL_INVALID_KERNEL_ARGS,
                    "the memory at %p, which is in the execution information of kernel %s, has been released",
                    item->address, description->name);
        else if (buffer)
            TRY(use_whole(command, buffer, ACCESS_UPDATE));
    }
    return CL_SUCCESS;
}

cl_int svm_bind(struct command *command, cl_kernel kernel) {
    if (!kernel->uses_addresses) return CL_SUCCESS;
    for (uint32_t i = 0; i < kernel->description->argument_count; i++)
        if (kernel->arguments[i].is_address) TRY(bind_address(command, kernel, i));
    for (int i = 0; i < LIST_KINDS; i++) TRY(bind_list(command, &kernel->indirect[i]));
    if (!kernel->roams) return CL_SUCCESS;
    // An allocation is current wherever it can be reached, so nothing need move, however many there are.
    command->is_opaque = true;
    command_use_host(command, NULL, SIZE_MAX, ACCESS_UPDATE);
    return CL_SUCCESS;
}

// ---- Copies and fills ----

// The caller releases its buffer. Device memory that CUDA allocated for someone else becomes one for this command.
static cl_int find_side(cl_context context, const void *address, size_t size, struct copy_side *side) {
    *side = (struct copy_side){.buffer = svm_find(context, address), .row_pitch = size, .slice_pitch = size};
    if (side->buffer) {
        side->offset = svm_offset(side->buffer, address);
        return CL_SUCCESS;
    }
    if (is_device_memory(context, address))
        return buffer_import(context, CL_MEM_READ_WRITE, (char *)address, size, &side->buffer);
    side->host = (void *)address;
    return CL_SUCCESS;
}

cl_int enqueue_svm_copy(const struct request *request, void *to, const void *from, size_t size) {
    if (size == 0) return enqueue_marker(request);
    struct copy_side to_side, from_side;
    TRY(find_side(request->queue->context, to, size, &to_side));
    cl_int status = find_side(request->queue->context, from, size, &from_side);
    if (status == CL_SUCCESS) status = enqueue_copy(request, &to_side, &from_side, (size_t[3]){size, 1, 1});
    release(to_side.buffer);
    release(from_side.buffer);
    return status;
}

static cl_int fill_host(const struct request *request, void *address, const void *pattern, size_t pattern_size,
                        size_t size) {
    struct command *command = command_for_request(request, 1, pattern_size);
    if (!command) return OUT_OF_MEMORY();
    command->work.kind = WORK_FILL;
    command->work.fill = (struct fill){.address = address, .size = size, .pattern_size = pattern_size};
    command->work.fill.pattern = memcpy(command->payload, pattern, pattern_size);
    command_use_host(command, address, size, ACCESS_REPLACE);
    return graph_enqueue(request, command, CL_SUCCESS);
}

cl_int enqueue_svm_fill(const struct request *request, void *address, const void *pattern, size_t pattern_size,
                        size_t size) {
    if (size == 0) return enqueue_marker(request);
    struct copy_side side;
    TRY(find_side(request->queue->context, address, size, &side));
    if (!side.buffer) return fill_host(request, address, pattern, pattern_size, size);
    cl_int status = enqueue_fill(request, side.buffer, pattern, pattern_size, side.offset, size);
    release(side.buffer);
    return status;
}

// ---- Migration ----

// Memory outside the allocations is always where it is needed.
static cl_int use_range(struct command *command, const void *address, size_t size, unsigned place) {
    cl_mem allocation = svm_find(command->event.context, address);
    if (!allocation) return CL_SUCCESS;
    cl_int status = command_use_buffer(command, allocation, size ? svm_offset(allocation, address) : 0,
                                       size ?: allocation->size, ACCESS_READ, place, NULL);
    release(allocation);
    return status;
}

cl_int enqueue_svm_migrate(const struct request *request, const void *const *addresses, const size_t *sizes,
                           cl_uint count, bool to_host) {
    struct command *command = command_for_request(request, count, 0);
    if (!command) return OUT_OF_MEMORY();
    command->is_opaque = true;
    unsigned place = to_host ? HOST_PLACE : request->queue->device->place;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = use_range(command, addresses[i], sizes ? sizes[i] : 0, place);
    return graph_enqueue(request, command, status);
}

// ---- Freeing ----

struct freeing {
    cl_command_queue queue;
    svm_free_function *function;
    void *data;
    cl_uint count;
    void *addresses[];
};

static void CL_CALLBACK free_each(cl_command_queue queue, cl_uint count, void *addresses[], void *data) {
    (void)data;
    gate_enter();
    for (cl_uint i = 0; i < count; i++) svm_free(queue->context, addresses[i]);
    gate_leave();
}

static void CL_CALLBACK run_freeing(void *payload) {
    struct freeing *freeing = payload;
    freeing->function(freeing->queue, freeing->count, freeing->addresses, freeing->data);
}

cl_int enqueue_svm_free(const struct request *request, void *const *addresses, cl_uint count,
                        svm_free_function *function, void *data) {
    struct command *command = command_for_request(request, 0, sizeof(struct freeing) + count * sizeof *addresses);
    if (!command) return OUT_OF_MEMORY();
    struct freeing *freeing = command->payload;
    *freeing = (struct freeing){request->queue, function ?: free_each, data, count};
    for (cl_uint i = 0; i < count; i++) {
        freeing->addresses[i] = addresses[i];
        cl_mem allocation = svm_find(request->queue->context, addresses[i]);
        if (allocation) memory_disown(allocation);
        release(allocation);
    }
    command->is_opaque = true;
    command->work.kind = WORK_CALL;
    command->work.call = (struct call){run_freeing, freeing};
    return graph_enqueue(request, command, CL_SUCCESS);
}
