// Creating and describing images.
#include "memory/image.h"

#include "api/call.h"
#include "api/memory.h"
#include "api/query.h"
#include "device/device.h"

static bool is_image_type(cl_mem_object_type type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

// Every format allows every kind of access.
static cl_int list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                           cl_image_format *formats, cl_uint *count) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    TRY(check_memory_flags(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE));
    REQUIRE(is_image_type(type), CL_INVALID_VALUE, "unknown image type %#x", type);
    REQUIRE(capacity || !formats, CL_INVALID_VALUE, "the list has room for no format");
    cl_uint total = formats_list(type, formats, formats ? capacity : 0);
    if (count) *count = total;
    return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format *formats, cl_uint *count) {
    return API_CALL(context, list_formats(context, flags, type, capacity, formats, count));
}

// ---- From the application's descriptors to a struct image ----

static cl_int read_format(const cl_image_format *format, struct image *image) {
    REQUIRE(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
    REQUIRE(format_is_valid(format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the channel order %#x and the channel type %#x are not a format", format->image_channel_order,
            format->image_channel_data_type);
    REQUIRE(format_is_supported(format, image->type), CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "this type of image cannot have the channel order %#x with the channel type %#x",
            format->image_channel_order, format->image_channel_data_type);
    image->format = *format;
    image->pixel_size = format_pixel_size(format);
    return CL_SUCCESS;
}

static cl_int read_size(const char *name, size_t given, size_t limit, size_t *size) {
    REQUIRE(given && given <= limit, CL_INVALID_IMAGE_SIZE, "the %s is %zu, and must be from 1 to %zu", name, given,
            limit);
    *size = given;
    return CL_SUCCESS;
}

static cl_int read_sizes(const cl_image_desc *given, struct image *image) {
    unsigned dimensions = image_dimensions(image->type);
    size_t limit = dimensions == 3 ? MAX_IMAGE_3D_SIZE : MAX_IMAGE_SIZE;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) limit = MAX_IMAGE_BUFFER_SIZE;
    TRY(read_size("width", given->image_width, limit, &image->size[0]));
    TRY(read_size("height", dimensions > 1 ? given->image_height : 1, limit, &image->size[1]));
    if (image_is_array(image->type))
        return read_size("number of layers", given->image_array_size, MAX_IMAGE_LAYERS, &image->size[2]);
    return read_size("depth", dimensions > 2 ? given->image_depth : 1, limit, &image->size[2]);
}

// `code` is that of a pitch which breaks the rules.
static cl_int read_pitches(const cl_image_desc *given, bool has_pixels, cl_int code, struct image *image) {
    size_t row = image->size[0] * image->pixel_size;
    size_t slice_pitch = image_has_slices(image->type) ? given->image_slice_pitch : 0;
    REQUIRE(has_pixels || (!given->image_row_pitch && !slice_pitch), code, "there is a pitch, but no host pointer");
    image->row_pitch = given->image_row_pitch ?: row;
    REQUIRE(image->row_pitch >= row, code, "the row pitch %zu is less than a row of %zu bytes", image->row_pitch, row);
    REQUIRE(image->row_pitch % image->pixel_size == 0, given->buffer ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR : code,
            "the row pitch %zu is not a multiple of a pixel's %zu bytes", image->row_pitch, image->pixel_size);
    REQUIRE(image->row_pitch <= MAX_ROW_PITCH, CL_INVALID_IMAGE_SIZE, "the row pitch %zu exceeds the limit of %zu",
            image->row_pitch, MAX_ROW_PITCH);
    image->slice_pitch = slice_pitch ?: image->row_pitch * image->size[1];
    size_t rows = image->slice_pitch / image->row_pitch;
    REQUIRE(image->slice_pitch % image->row_pitch == 0 && rows >= image->size[1], code,
            "the slice pitch %zu is not %zu or more whole rows of %zu bytes", image->slice_pitch, image->size[1],
            image->row_pitch);
    REQUIRE(rows <= MAX_SLICE_ROWS, CL_INVALID_IMAGE_SIZE, "the slice pitch is %zu rows, and the limit is %zu", rows,
            MAX_SLICE_ROWS);
    return CL_SUCCESS;
}

// ---- Images that share the pixels of another object ----

static cl_int check_source_buffer(const struct image *image) {
    cl_mem buffer = image->source;
    size_t needed = image->type == CL_MEM_OBJECT_IMAGE2D ? image->slice_pitch : image_extent(image);
    REQUIRE(needed <= buffer->size, CL_INVALID_IMAGE_SIZE, "the image needs %zu bytes, and its buffer has %zu", needed,
            buffer->size);
    REQUIRE(((uintptr_t)buffer->host_pointer | buffer_position(buffer)) % image->pixel_size == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the buffer's pointer is not aligned to a pixel's %zu bytes",
            image->pixel_size);
    return CL_SUCCESS;
}

// The order that has the same pixels with no special meaning.
static cl_channel_order plain_order(cl_channel_order order) {
    switch (order) {
    case CL_sRGBA: return CL_RGBA;
    case CL_sBGRA: return CL_BGRA;
    case CL_DEPTH: return CL_R;
    default: return order;
    }
}

static cl_int adopt_source_image(const cl_image_desc *given, struct image *image) {
    const struct image *source = image->source->image;
    REQUIRE(image->type == CL_MEM_OBJECT_IMAGE2D && source->type == image->type, CL_INVALID_IMAGE_DESCRIPTOR,
            "only a 2D image can be made from an image, and only from a 2D one");
    REQUIRE(image->size[0] == source->size[0] && image->size[1] == source->size[1] &&
                (!given->image_row_pitch || given->image_row_pitch == source->row_pitch),
            CL_INVALID_IMAGE_DESCRIPTOR, "the size and the pitch are not those of the other image");
    REQUIRE(image->format.image_channel_data_type == source->format.image_channel_data_type &&
                plain_order(image->format.image_channel_order) == plain_order(source->format.image_channel_order),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is not compatible with that of the other image");
    image->row_pitch = source->row_pitch;
    image->slice_pitch = source->slice_pitch;
    return CL_SUCCESS;
}

static cl_int read_source(cl_context context, const cl_image_desc *given, struct image *image) {
    cl_mem source = given->buffer;
    if (!source) {
        REQUIRE(image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR, "the buffer is null");
        return CL_SUCCESS;
    }
    REQUIRE(image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER || image->type == CL_MEM_OBJECT_IMAGE2D,
            CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot be made from a memory object");
    REQUIRE(check_memory_object(context, source) == CL_SUCCESS, CL_INVALID_IMAGE_DESCRIPTOR, "%s", failure_reason());
    image->source = source;
    return source->image ? adopt_source_image(given, image) : check_source_buffer(image);
}

// ---- Creating ----

// The arguments of clCreateImageWithProperties.
struct creation {
    const cl_mem_properties *properties;
    cl_mem_flags flags;
    const cl_image_format *format;
    const cl_image_desc *description;
    void *host;
    bool is_of_version_1_0; // clCreateImage2D or clCreateImage3D, whose rules differ a little
};

static cl_int read_image(cl_context context, const struct creation *creation, struct image *image) {
    const cl_image_desc *given = creation->description;
    REQUIRE(given, CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null");
    REQUIRE(is_image_type(given->image_type), CL_INVALID_IMAGE_DESCRIPTOR, "unknown image type %#x", given->image_type);
    REQUIRE(!given->num_mip_levels && !given->num_samples, CL_INVALID_IMAGE_DESCRIPTOR,
            "mipmaps and multisampling are not supported");
    *image = (struct image){given->image_type};
    TRY(read_format(creation->format, image));
    TRY(read_sizes(given, image));
    REQUIRE(!creation->is_of_version_1_0 || given->image_depth != 1, CL_INVALID_IMAGE_SIZE,
            "clCreateImage3D needs a depth of at least 2");
    TRY(read_pitches(given, creation->host || given->buffer,
                     creation->is_of_version_1_0 ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR, image));
    return read_source(context, given, image);
}

static cl_int create_image(cl_context context, const struct creation *creation, cl_mem *memory) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    cl_mem_flags flags = creation->flags;
    TRY(check_memory_properties(creation->properties));
    TRY(check_memory_flags(flags));
    struct image image;
    TRY(read_image(context, creation, &image));
    if (image.source) TRY(inherit_flags(image.source->flags, &flags));
    TRY(check_host_pointer(context, creation->flags, creation->host));
    REQUIRE(image_extent(&image) <= largest_allocation(context), CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the image takes %zu bytes, and the limit is %zu", image_extent(&image), largest_allocation(context));
    TRY(image_create(context, flags, &image, creation->host, memory));
    (*memory)->has_property_list = creation->properties != NULL;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *description, void *host,
                                   cl_int *status) {
    struct creation creation = {properties, flags, format, description, host};
    cl_mem image = NULL;
    store_status(status, API_CALL(context, create_image(context, &creation, &image)));
    return image;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *status) {
    struct creation creation = {NULL, flags, format, description, host};
    cl_mem image = NULL;
    store_status(status, API_CALL(context, create_image(context, &creation, &image)));
    return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host, cl_int *status) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    struct creation creation = {NULL, flags, format, &description, host, true};
    cl_mem image = NULL;
    store_status(status, API_CALL(context, create_image(context, &creation, &image)));
    return image;
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host, cl_int *status) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
    struct creation creation = {NULL, flags, format, &description, host, true};
    cl_mem image = NULL;
    store_status(status, API_CALL(context, create_image(context, &creation, &image)));
    return image;
}

// ---- Queries ----

static cl_int image_info(cl_mem memory, const struct query *query) {
    REQUIRE_HANDLE(memory, OBJECT_MEMORY);
    TRY(check_image(memory->context, memory));
    const struct image *image = memory->image;
    unsigned dimensions = image_dimensions(image->type);
    switch (query->name) {
    case CL_IMAGE_FORMAT: return answer(query, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE: return answer_size(query, image->pixel_size);
    case CL_IMAGE_ROW_PITCH: return answer_size(query, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH: return answer_size(query, image_has_slices(image->type) ? image->slice_pitch : 0);
    case CL_IMAGE_WIDTH: return answer_size(query, image->size[0]);
    case CL_IMAGE_HEIGHT: return answer_size(query, dimensions > 1 ? image->size[1] : 0);
    case CL_IMAGE_DEPTH: return answer_size(query, dimensions > 2 ? image->size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return answer_size(query, image_is_array(image->type) ? image->size[2] : 0);
    case CL_IMAGE_BUFFER: return answer_pointer(query, image->source);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return answer_uint(query, 0);
    default: return unknown_query(query);
    }
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(image, image_info(image, &(struct query){name, capacity, value, size}));
}
