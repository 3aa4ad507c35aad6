// The entry points of optional features that Weft lacks. They answer as the specification's appendix "OpenCL 3.0
// Backwards Compatibility" says, or else as their own pages do.
#include "api/call.h"

// A call that cannot succeed has no use for most of its arguments.
#pragma clang diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)

#define IMAGES "images and samplers"
#define SVM "shared virtual memory"
#define PIPES "pipes"
#define DEVICE_QUEUES "queues on the device"
#define IL "intermediate languages"
#define CLEAN_UP "program clean-up kernels"
#define SUB_GROUPS "sub-groups"
#define FISSION "cl_ext_device_fission"
#define OPENGL "sharing with OpenGL"
#define EGL "sharing with EGL"

static cl_int lacks(cl_int code, const char *feature) { return FAIL(code, "no device supports %s", feature); }

// The usual answer, which a handle that is not valid comes before.
static cl_int refuse(const void *handle, enum object_kind kind, const char *feature) {
    REQUIRE_HANDLE(handle, kind);
    return lacks(CL_INVALID_OPERATION, feature);
}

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

// ---- Shared virtual memory ----

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    API_CALL(context, refuse(context, OBJECT_CONTEXT, SVM));
    return NULL;
}

// There is nothing to free, since nothing can be allocated.
void clSVMFree(cl_context context, void *svm_pointer) {}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint num_svm_pointers, void *svm_pointers[],
                        void (*pfn_free_func)(cl_command_queue queue, cl_uint num_svm_pointers, void *svm_pointers[],
                                              void *data),
                        void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *dst_ptr, const void *src_ptr, size_t size,
                          cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *svm_ptr, const void *pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *svm_ptr, size_t size,
                       cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *svm_ptr, cl_uint wait_count, const cl_event *waits,
                         cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint num_svm_pointers, const void **svm_pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SVM));
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t capacity, const void *value) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SVM));
}

// ---- Pipes ----

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size, cl_uint pipe_max_packets,
                    const cl_pipe_properties *properties, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, PIPES)));
    return NULL;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(pipe, lacks(CL_INVALID_MEM_OBJECT, PIPES));
}

// ---- Queues on the device ----

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device, cl_command_queue queue) {
    return API_CALL(context, refuse(context, OBJECT_CONTEXT, DEVICE_QUEUES));
}

// ---- Intermediate languages ----

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IL)));
    return NULL;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value) {
    return API_CALL(program, refuse(program, OBJECT_PROGRAM, IL));
}

// ---- Clean-up kernels ----

cl_int clSetProgramReleaseCallback(cl_program program, void (*pfn_notify)(cl_program program, void *data), void *data) {
    return API_CALL(program, refuse(program, OBJECT_PROGRAM, CLEAN_UP));
}

// ---- Sub-groups ----

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_value_size, const void *input_value, size_t capacity, void *value,
                               size_t *size) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SUB_GROUPS));
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_value_size, const void *input_value, size_t capacity, void *value,
                                  size_t *size) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SUB_GROUPS));
}

// ---- cl_ext_device_fission, which clCreateSubDevices replaced ----

cl_int clCreateSubDevicesEXT(cl_device_id device, const cl_device_partition_property_ext *properties,
                             cl_uint num_entries, cl_device_id *out_devices, cl_uint *num_devices) {
    return API_CALL(device, refuse(device, OBJECT_DEVICE, FISSION));
}

cl_int clRetainDeviceEXT(cl_device_id device) { return API_CALL(device, refuse(device, OBJECT_DEVICE, FISSION)); }

cl_int clReleaseDeviceEXT(cl_device_id device) { return API_CALL(device, refuse(device, OBJECT_DEVICE, FISSION)); }

// ---- Sharing with OpenGL ----

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info name, size_t capacity,
                             void *value, size_t *size) {
    return API_CALL(NULL, lacks(CL_INVALID_OPERATION, OPENGL));
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                             cl_GLuint texture, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                               cl_GLuint texture, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                               cl_GLuint texture, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

cl_int clGetGLObjectInfo(cl_mem buffer, cl_gl_object_type *gl_object_type, cl_GLuint *gl_object_name) {
    return API_CALL(buffer, lacks(CL_INVALID_GL_OBJECT, OPENGL));
}

cl_int clGetGLTextureInfo(cl_mem buffer, cl_gl_texture_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(buffer, lacks(CL_INVALID_GL_OBJECT, OPENGL));
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint num_objects, const cl_mem *mem_objects,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, lacks(CL_INVALID_CONTEXT, OPENGL));
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint num_objects, const cl_mem *mem_objects,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, lacks(CL_INVALID_CONTEXT, OPENGL));
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *status) {
    store_status(status, API_CALL(context, lacks(CL_INVALID_CONTEXT, OPENGL)));
    return NULL;
}

// ---- Sharing with EGL ----

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR egldisplay, CLeglImageKHR eglimage,
                               cl_mem_flags flags, const cl_egl_image_properties_khr *properties, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, EGL)));
    return NULL;
}

cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects, const cl_mem *mem_objects,
                                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, EGL));
}

cl_int clEnqueueReleaseEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects, const cl_mem *mem_objects,
                                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, EGL));
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, EGL)));
    return NULL;
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
