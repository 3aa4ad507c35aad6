#include "commands/mapping.h"

#include "memory/residency.h"
#include "schedule/graph.h"

#include <stdlib.h>
#include <weft/cuda_sharing.h>

struct mapping {
    struct tree_node node;
    char *pointer;
    size_t offset, size;
    unsigned place;
    bool is_writable;
    struct command *map; // retained, if it is writable and the map may yet fail
};

static void add(cl_mem buffer, struct mapping *mapping) {
    pthread_mutex_lock(&buffer->lock);
    tree_insert(&buffer->mappings, &mapping->node, (uintptr_t)mapping->pointer);
    buffer->map_count++;
    pthread_mutex_unlock(&buffer->lock);
}

// The newest of those that have the pointer.
static struct mapping *take(cl_mem buffer, uintptr_t pointer) {
    pthread_mutex_lock(&buffer->lock);
    struct tree_node *node = tree_up_to(&buffer->mappings, pointer);
    struct mapping *mapping = node && node->key == pointer ? CONTAINER_OF(node, struct mapping, node) : NULL;
    if (mapping) {
        tree_remove(&buffer->mappings, node);
        buffer->map_count--;
    }
    pthread_mutex_unlock(&buffer->lock);
    return mapping;
}

static void free_mapping(struct mapping *mapping) {
    release(mapping->map);
    free(mapping);
}

void mappings_discard(cl_mem buffer) {
    while (buffer->mappings.root) free_mapping(take(buffer, buffer->mappings.root->key));
}

// The host's storage is never current for a fixed buffer, so a mapping there is a copy, read and later written back.
static cl_int enqueue_for_copy(const struct request *request, cl_mem buffer, struct mapping *mapping,
                               enum access_mode mode) {
    size_t size = mapping->size;
    TRY(residency_host_storage(buffer->residency, &mapping->pointer));
    mapping->pointer += buffer_start(buffer) + mapping->offset;
    struct copy_side device = {buffer, NULL, mapping->offset, size, size},
                     host = {NULL, mapping->pointer, 0, size, size};
    if (request->type == CL_COMMAND_UNMAP_MEM_OBJECT)
        return enqueue_copy(request, &device, &host, (size_t[3]){size, 1, 1});
    return mode == ACCESS_READ ? enqueue_copy(request, &host, &device, (size_t[3]){size, 1, 1})
                               : enqueue_marker(request);
}

// The application reads and writes the range between the two commands, unseen, so both keep strict order.
static cl_int enqueue_for(const struct request *request, cl_mem buffer, struct mapping *mapping,
                          enum access_mode mode) {
    if (mapping->place == HOST_PLACE && buffer_is_fixed(buffer))
        return enqueue_for_copy(request, buffer, mapping, mode);
    struct command *command = command_for_request(request, 1, 0);
    if (!command) return OUT_OF_MEMORY();
    command->is_opaque = true;
    return graph_enqueue(
        request, command,
        command_use_buffer(command, buffer, mapping->offset, mapping->size, mode, mapping->place, &mapping->pointer));
}

// A map that fails brings no data, so its unmap must not take the range for the buffer's content, and fails too.
static cl_int enqueue_paired(const struct request *request, cl_mem buffer, struct mapping *mapping,
                             enum access_mode mode) {
    struct command *command = NULL;
    TRY(enqueue_for(&(struct request){request->queue, request->type, .built = &command}, buffer, mapping, mode));
    if (request->type == CL_COMMAND_UNMAP_MEM_OBJECT)
        return graph_enqueue(request, command, mapping->map ? command_depend(command, mapping->map, true) : CL_SUCCESS);
    if (mapping->is_writable && !request->blocking) mapping->map = retain(command);
    return graph_enqueue(request, command, CL_SUCCESS);
}

cl_int enqueue_map(const struct request *request, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size,
                   void **pointer) {
    // The copies of two boxes would overwrite each other's gaps.
    REQUIRE(!buffer->image || !buffer->map_count || !buffer_is_fixed(buffer), CL_MAP_FAILURE,
            "an image over memory that is shared with CUDA can have only one mapping at a time");
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return OUT_OF_MEMORY();
    *mapping = (struct mapping){
        .offset = offset,
        .size = size,
        .place = flags & CL_MAP_ON_DEVICE_WEFT ? request->queue->device->place : HOST_PLACE,
        .is_writable = (flags & ~CL_MAP_ON_DEVICE_WEFT) != CL_MAP_READ,
    };
    enum access_mode mode = flags & CL_MAP_WRITE_INVALIDATE_REGION ? ACCESS_REPLACE : ACCESS_READ;
    cl_int status = enqueue_paired(request, buffer, mapping, mode);
    if (status != CL_SUCCESS) {
        free_mapping(mapping);
        return status;
    }
    *pointer = mapping->pointer;
    add(buffer, mapping);
    return CL_SUCCESS;
}

cl_int enqueue_unmap(const struct request *request, cl_mem buffer, void *pointer) {
    struct mapping *mapping = take(buffer, (uintptr_t)pointer);
    REQUIRE(mapping, CL_INVALID_VALUE, "%p is not a pointer that mapping this buffer returned", pointer);
    cl_int status =
        mapping->is_writable ? enqueue_paired(request, buffer, mapping, ACCESS_REPLACE) : enqueue_marker(request);
    if (status == CL_SUCCESS)
        free_mapping(mapping);
    else
        add(buffer, mapping);
    return status;
}
