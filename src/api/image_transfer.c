// The commands on images: reads, writes, copies, fills and maps. Each becomes a command on a box of bytes.
#include "api/image_transfer.h"

#include "api/memory.h"
#include "api/region.h"
#include "api/request.h"
#include "api/transfer.h"
#include "memory/image.h"

#include <string.h>

// A selection in bytes, rows and slices.
struct box {
    struct copy_side side;
    size_t region[3];
};

// The application gives the layer of a 1D array second, where it is a slice here.
static size_t given_axis(const struct image *image, size_t axis) {
    return image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && axis ? 3 - axis : axis;
}

static cl_int locate_pixels(const struct request *request, const struct selection *selection, struct box *box) {
    TRY(check_request(request));
    TRY(check_image(request->queue->context, selection->image));
    REQUIRE(selection->origin && selection->region, CL_INVALID_VALUE, "an origin or the region is null");
    const struct image *image = selection->image->image;
    const size_t steps[3] = {image->pixel_size, image->row_pitch, image->slice_pitch};
    box->side = (struct copy_side){selection->image, NULL, 0, image->row_pitch, image->slice_pitch};
    for (size_t axis = 0; axis < 3; axis++) {
        size_t given = given_axis(image, axis), size = image->size[axis];
        size_t start = selection->origin[given], count = selection->region[given];
        REQUIRE(count, CL_INVALID_VALUE, "the region is empty");
        REQUIRE(start <= size && count <= size - start, CL_INVALID_VALUE,
                "%zu pixels from %zu on are out of bounds in dimension %zu, where the image has %zu", count, start,
                given, size);
        box->side.offset += start * steps[axis];
        box->region[axis] = count;
    }
    box->region[0] *= image->pixel_size;
    return CL_SUCCESS;
}

// ---- Reads and writes ----

static cl_int transfer(const struct request *request, enum host_access access, const struct selection *selection,
                       size_t row_pitch, size_t slice_pitch, void *host) {
    struct box box;
    TRY(locate_pixels(request, selection, &box));
    REQUIRE(host, CL_INVALID_VALUE, "the host pointer is null");
    REQUIRE(!slice_pitch || image_has_slices(selection->image->image->type), CL_INVALID_VALUE,
            "there is a slice pitch, but the image has no slices");
    TRY(check_host_access(selection->image, access));
    struct rectangle rectangle = {NULL, host, (size_t[3]){0}, row_pitch, slice_pitch, .may_split_rows = true};
    struct copy_side host_side;
    TRY(locate_rectangle(&rectangle, box.region, &host_side));
    return transfer_with_host(request, access, &box.side, &host_side, box.region);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *host, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_READ_IMAGE, waits, wait_count, blocking, event};
    struct selection selection = {image, origin, region};
    return API_CALL(queue, transfer(&request, HOST_READS, &selection, row_pitch, slice_pitch, host));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_WRITE_IMAGE, waits, wait_count, blocking, event};
    struct selection selection = {image, origin, region};
    return API_CALL(queue, transfer(&request, HOST_WRITES, &selection, row_pitch, slice_pitch, (void *)host));
}

// ---- Copies ----

// The layers of a 1D array are the rows of an image of any other type.
static void layers_become_rows(struct box *box) {
    if (box->side.buffer->image->type != CL_MEM_OBJECT_IMAGE1D_ARRAY) return;
    box->region[1] = box->region[2];
    box->region[2] = 1;
    box->side.row_pitch = box->side.slice_pitch;
    box->side.slice_pitch *= box->region[1];
}

cl_int copy_image(const struct request *request, const struct selection *destination, const struct selection *source) {
    struct box to, from;
    TRY(locate_pixels(request, source, &from));
    TRY(check_image(request->queue->context, destination->image));
    REQUIRE(!memcmp(&source->image->image->format, &destination->image->image->format, sizeof(cl_image_format)),
            CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    TRY(locate_pixels(request, destination, &to));
    layers_become_rows(&from);
    layers_become_rows(&to);
    return copy_between(request, &to.side, &from.side, from.region);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem destination, const size_t *source_origin,
                          const size_t *destination_origin, const size_t *region, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_COPY_IMAGE, waits, wait_count, false, event};
    struct selection from = {source, source_origin, region}, to = {destination, destination_origin, region};
    return API_CALL(queue, copy_image(&request, &to, &from));
}

cl_int copy_with_buffer(const struct request *request, const struct selection *selection, cl_mem buffer,
                        size_t offset) {
    struct box box;
    TRY(locate_pixels(request, selection, &box));
    TRY(check_buffer(request->queue->context, buffer));
    const struct image *image = selection->image->image;
    REQUIRE(image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER || image->source != buffer, CL_INVALID_MEM_OBJECT,
            "the image was made from this very buffer");
    struct copy_side side;
    TRY(locate_rectangle(&(struct rectangle){buffer, NULL, (size_t[3]){offset}}, box.region, &side));
    if (request->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER) return copy_between(request, &side, &box.side, box.region);
    return copy_between(request, &box.side, &side, box.region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    struct request request = {queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, waits, wait_count, false, event};
    return API_CALL(queue, copy_with_buffer(&request, &(struct selection){image, origin, region}, buffer, offset));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    struct request request = {queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, waits, wait_count, false, event};
    return API_CALL(queue, copy_with_buffer(&request, &(struct selection){image, origin, region}, buffer, offset));
}

// ---- Fills ----

cl_int fill_image(const struct request *request, const struct selection *selection, const void *colour) {
    struct box box;
    TRY(locate_pixels(request, selection, &box));
    REQUIRE(colour, CL_INVALID_VALUE, "the colour is null");
    const struct image *image = selection->image->image;
    unsigned char pixel[MAX_PIXEL_SIZE];
    format_encode(&image->format, colour, pixel);
    return enqueue_fill_box(request, &box.side, box.region, pixel, image->pixel_size);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {queue, CL_COMMAND_FILL_IMAGE, waits, wait_count, false, event};
    return API_CALL(queue, fill_image(&request, &(struct selection){image, origin, region}, colour));
}

// ---- Maps ----

static cl_int map(const struct request *request, const struct selection *selection, cl_map_flags flags,
                  size_t *row_pitch, size_t *slice_pitch, void **pointer) {
    struct box box;
    TRY(locate_pixels(request, selection, &box));
    const struct image *image = selection->image->image;
    REQUIRE(row_pitch, CL_INVALID_VALUE, "there is nowhere to store the row pitch");
    REQUIRE(slice_pitch || !image_has_slices(image->type), CL_INVALID_VALUE,
            "there is nowhere to store the slice pitch");
    TRY(check_host_map(selection->image, &flags));
    *row_pitch = image->row_pitch;
    if (slice_pitch) *slice_pitch = image_has_slices(image->type) ? image->slice_pitch : 0;
    // The pixels between the rows of the box are mapped with it, and have to keep their content.
    size_t extent = region_extent(box.region, image->row_pitch, image->slice_pitch);
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION && extent != region_size(box.region)) flags = CL_MAP_WRITE;
    return enqueue_map(request, selection->image, flags, box.side.offset, extent, pointer);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                        cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *status) {
    struct request request = {queue, CL_COMMAND_MAP_IMAGE, waits, wait_count, blocking, event};
    struct selection selection = {image, origin, region};
    void *pointer = NULL;
    cl_int result = API_CALL(queue, map(&request, &selection, flags, row_pitch, slice_pitch, &pointer));
    store_status(status, result);
    return result == CL_SUCCESS ? pointer : NULL;
}
