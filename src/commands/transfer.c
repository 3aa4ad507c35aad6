// The commands that need little building. Kernels are in launch.c, maps in mapping.c.
#include "commands/transfer.h"

#include "schedule/graph.h"

#include <string.h>

cl_int enqueue_marker(const struct request *request) {
    struct command *command = command_for_request(request, 0, 0);
    if (!command) return OUT_OF_MEMORY();
    command->is_opaque = true;
    return graph_enqueue(request, command, CL_SUCCESS);
}

static cl_int add_side(struct command *command, const struct copy_side *side, enum access_mode mode,
                       struct location *location) {
    const size_t *region = command->work.copy.region;
    size_t extent = region_extent(region, side->row_pitch, side->slice_pitch);
    *location = (struct location){.row_pitch = side->row_pitch, .slice_pitch = side->slice_pitch, .place = HOST_PLACE};
    if (!side->buffer) {
        location->address = (char *)side->host + side->offset;
        command_use_host(command, location->address, extent, mode);
        return CL_SUCCESS;
    }
    // The gaps of a rectangle keep their content.
    if (mode == ACCESS_REPLACE && extent != region_size(region)) mode = ACCESS_UPDATE;
    // The mapping of a box includes its gaps, so what is written there meanwhile has to be written beside it.
    bool is_beside_mapping = mode >= ACCESS_UPDATE && side->buffer->image && side->buffer->map_count;
    if (!is_beside_mapping) location->place = buffer_place(side->buffer, command->event.queue->device->place);
    return command_use_buffer(command, side->buffer, side->offset, extent, mode, location->place, &location->address);
}

static cl_int build_copy(struct command *command, const struct copy_side *to, const struct copy_side *from,
                         const size_t region[3]) {
    struct copy *copy = &command->work.copy;
    command->work.kind = WORK_COPY;
    memcpy(copy->region, region, sizeof copy->region);
    // A source that is only passing through, to the host or from a pinned staging buffer, needs no copy on the device.
    bool is_passing = !to->buffer || (from->buffer && from->buffer->flags & CL_MEM_ALLOC_HOST_PTR);
    TRY(add_side(command, from, is_passing ? ACCESS_READ_ANYWHERE : ACCESS_READ, &copy->from));
    TRY(add_side(command, to, ACCESS_REPLACE, &copy->to));
    copy_simplify(copy);
    command->engine = transfer_engine(copy);
    return CL_SUCCESS;
}

cl_int enqueue_copy(const struct request *request, const struct copy_side *to, const struct copy_side *from,
                    const size_t region[3]) {
    if (region_size(region) == 0) return enqueue_marker(request);
    struct command *command = command_for_request(request, 2, 0);
    if (!command) return OUT_OF_MEMORY();
    return graph_enqueue(request, command, build_copy(command, to, from, region));
}

// Devices fill fastest with short patterns, and a long one is often a short one repeated.
static size_t shortest_period(const unsigned char *pattern, size_t size) {
    while (size > 1 && !memcmp(pattern, pattern + size / 2, size / 2)) size /= 2;
    return size;
}

// A single row is the source of every row.
static cl_int fill_by_copy(const struct request *request, const struct copy_side *to, const size_t region[3],
                           const void *pattern, size_t pattern_size) {
    struct command *command = command_for_request(request, 2, region[0]);
    if (!command) return OUT_OF_MEMORY();
    for (size_t at = 0; at < region[0]; at += pattern_size)
        memcpy((char *)command->payload + at, pattern, pattern_size);
    struct copy_side from = {.host = command->payload};
    return graph_enqueue(request, command, build_copy(command, to, &from, region));
}

// A device fills its own memory in aligned words, and a buffer over the application's may start anywhere.
static bool is_misaligned(cl_mem buffer, const void *pattern, size_t pattern_size) {
    size_t word = min_size(shortest_period(pattern, pattern_size), sizeof(cl_uint));
    return buffer_is_fixed(buffer) && buffer_position(buffer) % word;
}

cl_int enqueue_fill(const struct request *request, cl_mem buffer, const void *pattern, size_t pattern_size,
                    size_t offset, size_t size) {
    if (size == 0) return enqueue_marker(request);
    if (is_misaligned(buffer, pattern, pattern_size))
        return fill_by_copy(request, &(struct copy_side){buffer, NULL, offset, pattern_size, size},
                            (size_t[3]){pattern_size, size / pattern_size, 1}, pattern, pattern_size);
    struct command *command = command_for_request(request, 1, pattern_size);
    if (!command) return OUT_OF_MEMORY();
    struct fill *fill = &command->work.fill;
    command->work.kind = WORK_FILL;
    *fill = (struct fill){.size = size, .pattern = memcpy(command->payload, pattern, pattern_size)};
    fill->pattern_size = shortest_period(fill->pattern, pattern_size);
    unsigned place = buffer_place(buffer, request->queue->device->place);
    return graph_enqueue(request, command,
                         command_use_buffer(command, buffer, offset, size, ACCESS_REPLACE, place, &fill->address));
}

cl_int enqueue_fill_box(const struct request *request, const struct copy_side *to, const size_t region[3],
                        const void *pattern, size_t pattern_size) {
    size_t size = region_size(region);
    if (region_extent(region, to->row_pitch, to->slice_pitch) == size && !to->buffer->map_count)
        return enqueue_fill(request, to->buffer, pattern, pattern_size, to->offset, size);
    return fill_by_copy(request, to, region, pattern, pattern_size);
}

cl_int enqueue_migrate(const struct request *request, const cl_mem *buffers, cl_uint count,
                       cl_mem_migration_flags flags) {
    struct command *command = command_for_request(request, count, 0);
    if (!command) return OUT_OF_MEMORY();
    unsigned place = flags & CL_MIGRATE_MEM_OBJECT_HOST ? HOST_PLACE : request->queue->device->place;
    enum access_mode mode = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? ACCESS_REPLACE : ACCESS_READ;
    // A prefetch should not hold up the kernels that it is meant to overlap.
    if (place != HOST_PLACE)
        command->engine = ENGINE_UPLOAD;
    else
        command->is_opaque = true;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status =
            command_use_buffer(command, buffers[i], 0, buffers[i]->size, mode, buffer_place(buffers[i], place), NULL);
    return graph_enqueue(request, command, status);
}

cl_int enqueue_native(const struct request *request, void(CL_CALLBACK *function)(void *), const void *arguments,
                      size_t size, const cl_mem *buffers, const void *const *locations, cl_uint buffer_count) {
    struct command *command = command_for_request(request, buffer_count, size);
    if (!command) return OUT_OF_MEMORY();
    command->is_opaque = true;
    command->work.kind = WORK_CALL;
    command->work.call = (struct call){function, size ? memcpy(command->payload, arguments, size) : NULL};
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < buffer_count && status == CL_SUCCESS; i++) {
        char *address = NULL;
        if (buffers[i])
            status = command_use_buffer(command, buffers[i], 0, buffers[i]->size, ACCESS_UPDATE, HOST_PLACE, &address);
        memcpy((char *)command->payload + ((const char *)locations[i] - (const char *)arguments), &address,
               sizeof address);
    }
    return graph_enqueue(request, command, status);
}
