// cl_khr_command_buffer: the object, its queries, and replaying it.
#define CL_NO_PROTOTYPES
#include "api/ext/command_buffer.h"

cl_int read_bit_properties(const cl_properties *list, const struct bit_property allowed[2],
                           struct property_list *copy) {
    *copy = (struct property_list){0};
    if (!list) return CL_SUCCESS;
    for (size_t i = 0; list[i]; i += 2) {
        const struct bit_property *property = &allowed[list[i] == allowed[1].name];
        REQUIRE(list[i] == property->name, CL_INVALID_VALUE, "unknown property %#lx", list[i]);
        REQUIRE(list[i] != copy->items[0] && list[i] != copy->items[2], CL_INVALID_VALUE,
                "the property %#lx is given twice", list[i]);
        REQUIRE(!(list[i + 1] & ~property->known), CL_INVALID_VALUE, "unknown bits in %#lx, the value of property %#lx",
                list[i + 1], list[i]);
        copy->items[copy->length++] = list[i];
        copy->items[copy->length++] = *property->value = list[i + 1];
    }
    copy->length++;
    return CL_SUCCESS;
}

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

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                               const cl_properties *properties, cl_int *status) {
    cl_command_buffer_khr buffer = NULL;
    store_status(status, API_CALL(count && queues ? queues[0] : NULL, create(queues, count, properties, &buffer)));
    return buffer;
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr buffer) {
    return API_CALL(buffer, retain_checked(buffer, OBJECT_COMMAND_BUFFER));
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr buffer) {
    return API_CALL(buffer, release_checked(buffer, OBJECT_COMMAND_BUFFER));
}

static cl_int finalize(cl_command_buffer_khr buffer) {
    REQUIRE_HANDLE(buffer, OBJECT_COMMAND_BUFFER);
    return command_buffer_finalize(buffer);
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr buffer) { return API_CALL(buffer, finalize(buffer)); }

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

cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues, cl_command_buffer_khr buffer,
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

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr buffer, cl_command_buffer_info_khr name, size_t capacity,
                                 void *value, size_t *size) {
    return API_CALL(buffer, buffer_info(buffer, &(struct query){name, capacity, value, size}));
}
