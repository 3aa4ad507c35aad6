// cl_khr_command_buffer
#define CL_NO_PROTOTYPES
#include "api/ext/mutable_dispatch.h"
#include "api/image.h"
#include "api/svm.h"
#include "api/transfer.h"

static cl_int check_queue_list(const cl_command_queue *queues, cl_uint count) {
    REQUIRE(count == 1, CL_INVALID_VALUE, "a command buffer has one queue, not %u", count);
    REQUIRE(queues, CL_INVALID_VALUE, "the list of queues is null");
    REQUIRE_HANDLE(queues[0], OBJECT_QUEUE);
    return CL_SUCCESS;
}

// Any command buffer can be used simultaneously, so that flag changes nothing.
static cl_int create(const cl_command_queue *queues, cl_uint count, const cl_properties *properties,
                     cl_command_buffer_khr *buffer) {
    TRY(check_queue_list(queues, count));
    cl_bitfield flags = 0, asserts = 0;
    const struct bit_property allowed[] = {
        {CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR, &flags},
        {CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR,
         &asserts},
    };
    struct property_list list;
    TRY(read_bit_properties(properties, allowed, &list));
    TRY(command_buffer_create(queues[0], buffer));
    (*buffer)->is_mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR;
    (*buffer)->asserts = asserts;
    (*buffer)->properties = list;
    return CL_SUCCESS;
}

static cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                                      const cl_properties *properties, cl_int *status) {
    cl_command_buffer_khr buffer = NULL;
    store_status(status, API_CALL(count && queues ? queues[0] : NULL, create(queues, count, properties, &buffer)));
    return buffer;
}

static cl_int clRetainCommandBufferKHR(cl_command_buffer_khr buffer) {
    return API_CALL(buffer, retain_checked(buffer, OBJECT_COMMAND_BUFFER));
}

static cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr buffer) {
    return API_CALL(buffer, release_checked(buffer, OBJECT_COMMAND_BUFFER));
}

static cl_int finalize(cl_command_buffer_khr buffer) {
    REQUIRE_HANDLE(buffer, OBJECT_COMMAND_BUFFER);
    return command_buffer_finalize(buffer);
}

static cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr buffer) { return API_CALL(buffer, finalize(buffer)); }

static cl_int check_substitute(cl_command_buffer_khr buffer, const cl_command_queue *queues, cl_uint count) {
    TRY(check_queue_list(queues, count));
    REQUIRE(queues[0]->context == buffer->queue->context, CL_INVALID_CONTEXT, "the queue belongs to another context");
    REQUIRE(queues[0]->device == buffer->queue->device, CL_INVALID_DEVICE,
            "the queue has another device than the command buffer's");
    return CL_SUCCESS;
}

static cl_int enqueue(struct request *request, cl_command_buffer_khr buffer, const cl_command_queue *queues,
                      cl_uint count) {
    REQUIRE_HANDLE(buffer, OBJECT_COMMAND_BUFFER);
    if (queues || count) TRY(check_substitute(buffer, queues, count));
    request->queue = queues ? queues[0] : buffer->queue;
    TRY(check_request(request));
    return enqueue_command_buffer(request, buffer);
}

static cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues, cl_command_buffer_khr buffer,
                                        cl_uint wait_count, const cl_event *waits, cl_event *event) {
    struct request request = {NULL, CL_COMMAND_COMMAND_BUFFER_KHR, waits, wait_count, false, event};
    return API_CALL(buffer, enqueue(&request, buffer, queues, count));
}

static cl_int buffer_info(cl_command_buffer_khr buffer, const struct query *query) {
    REQUIRE_HANDLE(buffer, OBJECT_COMMAND_BUFFER);
    switch (query->name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return answer_uint(query, 1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return answer_pointer(query, buffer->queue);
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return answer_pointer(query, buffer->queue->context);
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return answer_reference_count(query, &buffer->object);
    case CL_COMMAND_BUFFER_STATE_KHR: return answer_uint(query, command_buffer_state(buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
        return answer(query, buffer->properties.items, buffer->properties.length * sizeof(cl_properties));
    default: return unknown_query(query);
    }
}

static cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr buffer, cl_command_buffer_info_khr name, size_t capacity,
                                        void *value, size_t *size) {
    return API_CALL(buffer, buffer_info(buffer, &(struct query){name, capacity, value, size}));
}

// ---- Recording. Each command is checked and built by the work of its clEnqueue call. ----

static cl_int check_points(const struct record_call *call) {
    REQUIRE(!call->waits == !call->wait_count, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "the list of synchronisation points and its length of %u disagree", call->wait_count);
    for (cl_uint i = 0; i < call->wait_count; i++)
        REQUIRE(command_buffer_has_point(call->buffer, call->waits[i]), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                "no command of the command buffer has the synchronisation point %u", call->waits[i]);
    return CL_SUCCESS;
}

// Sets up the request with which the work of a clEnqueue call builds the entry's prototype.
static cl_int begin_record(struct record_call *call, cl_command_type type) {
    REQUIRE_HANDLE(call->buffer, OBJECT_COMMAND_BUFFER);
    REQUIRE(!call->queue, CL_INVALID_COMMAND_QUEUE, "the queue must be null, since a command buffer has only one");
    REQUIRE(!call->buffer->is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
    if (type != CL_COMMAND_NDRANGE_KERNEL) {
        REQUIRE(!call->properties || !call->properties[0], CL_INVALID_VALUE, "only a launch has properties");
        REQUIRE(!call->handle, CL_INVALID_VALUE, "only a launch has a mutable handle");
    }
    TRY(check_points(call));
    call->entry = (struct record_entry){.waits = call->waits, .wait_count = call->wait_count, .point = call->point};
    call->request = (struct request){call->buffer->queue, type, .built = &call->entry.prototype};
    return CL_SUCCESS;
}

static cl_int end_record(const struct record_call *call) {
    TRY(command_buffer_add(call->buffer, &call->entry));
    if (call->handle) *call->handle = call->entry.launch;
    return CL_SUCCESS;
}

// Evaluates `build` only for a call that is valid so far.
#define RECORD(call, type, build) (begin_record(call, type) ?: (build) ?: end_record(call))

// Its prototype's type is not CL_COMMAND_BARRIER, with which it would hold up the queue's other commands too.
static cl_int build_barrier(struct record_call *call) {
    call->entry.is_barrier = true;
    return enqueue_marker(&call->request);
}

static cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                              const cl_properties *properties, cl_uint wait_count,
                                              const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                              cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_COMMAND_BUFFER_KHR, build_barrier(&call)));
}

static cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                        const cl_properties *properties, cl_kernel kernel, cl_uint dimensions,
                                        const size_t *offset, const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                        cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct given_range range = {dimensions, offset, global, local};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_NDRANGE_KERNEL, record_launch(&call, kernel, &range)));
}

// ---- Buffers ----

static cl_int clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties *properties, cl_mem source, cl_mem destination,
                                     size_t source_offset, size_t destination_offset, size_t size, cl_uint wait_count,
                                     const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                     cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    return API_CALL(buffer,
                    RECORD(&call, CL_COMMAND_COPY_BUFFER,
                           copy_range(&call.request, destination, destination_offset, source, source_offset, size)));
}

static cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                         const cl_properties *properties, cl_mem source, cl_mem destination,
                                         const size_t *source_origin, const size_t *destination_origin,
                                         const size_t *region, size_t source_row_pitch, size_t source_slice_pitch,
                                         size_t destination_row_pitch, size_t destination_slice_pitch,
                                         cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                         cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct rectangle from = {source, NULL, source_origin, source_row_pitch, source_slice_pitch};
    struct rectangle to = {destination, NULL, destination_origin, destination_row_pitch, destination_slice_pitch};
    return API_CALL(buffer,
                    RECORD(&call, CL_COMMAND_COPY_BUFFER_RECT, copy_rectangle(&call.request, &to, &from, region)));
}

static cl_int clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties *properties, cl_mem destination, const void *pattern,
                                     size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                                     const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                     cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_FILL_BUFFER,
                                   fill_buffer(&call.request, destination, pattern, pattern_size, offset, size)));
}

// ---- Images ----

static cl_int clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                    const cl_properties *properties, cl_mem source, cl_mem destination,
                                    const size_t *source_origin, const size_t *destination_origin, const size_t *region,
                                    cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                    cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct selection from = {source, source_origin, region}, to = {destination, destination_origin, region};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_COPY_IMAGE, copy_image(&call.request, &to, &from)));
}

static cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                            const cl_properties *properties, cl_mem image, cl_mem destination,
                                            const size_t *origin, const size_t *region, size_t offset,
                                            cl_uint wait_count, const cl_sync_point_khr *waits,
                                            cl_sync_point_khr *point, cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct selection pixels = {image, origin, region};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                                   copy_with_buffer(&call.request, &pixels, destination, offset)));
}

static cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                            const cl_properties *properties, cl_mem source, cl_mem image, size_t offset,
                                            const size_t *origin, const size_t *region, cl_uint wait_count,
                                            const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                            cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct selection pixels = {image, origin, region};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                                   copy_with_buffer(&call.request, &pixels, source, offset)));
}

static cl_int clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                    const cl_properties *properties, cl_mem image, const void *colour,
                                    const size_t *origin, const size_t *region, cl_uint wait_count,
                                    const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                    cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    struct selection pixels = {image, origin, region};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_FILL_IMAGE, fill_image(&call.request, &pixels, colour)));
}

// ---- Shared virtual memory ----

static cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                    const cl_properties *properties, void *to, const void *from, size_t size,
                                    cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                    cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    return API_CALL(buffer, RECORD(&call, CL_COMMAND_SVM_MEMCPY, copy_svm(&call.request, to, from, size)));
}

static cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties *properties, void *address, const void *pattern,
                                     size_t pattern_size, size_t size, cl_uint wait_count,
                                     const cl_sync_point_khr *waits, cl_sync_point_khr *point,
                                     cl_mutable_command_khr *handle) {
    struct record_call call = {buffer, queue, properties, waits, wait_count, point, handle};
    return API_CALL(
        buffer, RECORD(&call, CL_COMMAND_SVM_MEMFILL, fill_svm(&call.request, address, pattern, pattern_size, size)));
}

// ---- The extension ----

static cl_int device_info(const struct device_info *info, const struct query *query) {
    (void)info;
    switch (query->name) {
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
        return answer_ulong(query, CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                       CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
        return answer_ulong(query, CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: return answer_ulong(query, 0);
    default: return unknown_query(query);
    }
}

const struct extension COMMAND_BUFFER_EXTENSION = {
    "cl_khr_command_buffer",
    CL_MAKE_VERSION(0, 9, 8),
    (const struct extension_function[]){
        {"clCreateCommandBufferKHR", clCreateCommandBufferKHR},
        {"clRetainCommandBufferKHR", clRetainCommandBufferKHR},
        {"clReleaseCommandBufferKHR", clReleaseCommandBufferKHR},
        {"clFinalizeCommandBufferKHR", clFinalizeCommandBufferKHR},
        {"clEnqueueCommandBufferKHR", clEnqueueCommandBufferKHR},
        {"clGetCommandBufferInfoKHR", clGetCommandBufferInfoKHR},
        {"clCommandBarrierWithWaitListKHR", clCommandBarrierWithWaitListKHR},
        {"clCommandCopyBufferKHR", clCommandCopyBufferKHR},
        {"clCommandCopyBufferRectKHR", clCommandCopyBufferRectKHR},
        {"clCommandCopyBufferToImageKHR", clCommandCopyBufferToImageKHR},
        {"clCommandCopyImageKHR", clCommandCopyImageKHR},
        {"clCommandCopyImageToBufferKHR", clCommandCopyImageToBufferKHR},
        {"clCommandFillBufferKHR", clCommandFillBufferKHR},
        {"clCommandFillImageKHR", clCommandFillImageKHR},
        {"clCommandNDRangeKernelKHR", clCommandNDRangeKernelKHR},
        {"clCommandSVMMemcpyKHR", clCommandSVMMemcpyKHR},
        {"clCommandSVMMemFillKHR", clCommandSVMMemFillKHR},
        {0},
    },
    CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR,
    CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR,
    device_info,
};
