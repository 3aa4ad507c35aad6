#include "api/call.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
#define lacks(code, feature) FAIL(code, "no device supports " #feature)
#define refuse(handle, kind, feature) lacks(CL_INVALID_OPERATION, feature)

// ---- Images and samplers ----

static cl_int list_image_formats(cl_context context, cl_mem_object_type type, cl_uint capacity,
                                 const cl_image_format *formats, cl_uint *count) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    REQUIRE(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_VALUE,
            "unknown image type %#x", type);
    REQUIRE(capacity || !formats, CL_INVALID_VALUE, "the list has room for no format");
    if (count) *count = 0;
    return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format *formats, cl_uint *count) {
    return API_CALL(context, list_image_formats(context, type, capacity, formats, count));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *image_format, const cl_image_desc *image_desc, void *host,
                                   cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format, size_t image_width,
                       size_t image_height, size_t image_row_pitch, void *host, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format, size_t image_width,
                       size_t image_height, size_t image_depth, size_t image_row_pitch, size_t image_slice_pitch,
                       void *host, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(image, lacks(CL_INVALID_MEM_OBJECT, IMAGES));
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *ptr, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t input_row_pitch, size_t input_slice_pitch, const void *ptr,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *fill_color, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem src_image, cl_mem dst_image, const size_t *src_origin,
                          const size_t *dst_origin, const size_t *region, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem src_image, cl_mem dst_buffer, const size_t *src_origin,
                                  const size_t *region, size_t dst_offset, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_image, size_t src_offset,
                                  const size_t *dst_origin, const size_t *region, cl_uint wait_count,
                                  const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES));
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags map_flags,
                        const size_t *origin, const size_t *region, size_t *image_row_pitch, size_t *image_slice_pitch,
                        cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *status) {
    store_status(status, API_CALL(queue, refuse(queue, OBJECT_QUEUE, IMAGES)));
    return NULL;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords, cl_addressing_mode addressing_mode,
                           cl_filter_mode filter_mode, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *sampler_properties,
                                         cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IMAGES)));
    return NULL;
}

cl_int clRetainSampler(cl_sampler sampler) { return API_CALL(sampler, lacks(CL_INVALID_SAMPLER, IMAGES)); }

cl_int clReleaseSampler(cl_sampler sampler) { return API_CALL(sampler, lacks(CL_INVALID_SAMPLER, IMAGES)); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(sampler, lacks(CL_INVALID_SAMPLER, IMAGES));
}
