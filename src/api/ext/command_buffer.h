// What the entry points of command buffers share. Their files define CL_NO_PROTOTYPES first, since Debian's headers
// declare an older version of them.
#pragma once

#include "api/extensions.h"
#include "api/launch.h"
#include "api/request.h"
#include "commands/command_buffer.h"

// A property whose value is a bit field.
struct bit_property {
    cl_properties name;
    cl_bitfield known;
    cl_bitfield *value; // left alone if the property is not given
};

// Reads a list, which may be null, of two such properties.
cl_int read_bit_properties(const cl_properties *list, const struct bit_property allowed[2], struct property_list *copy);

// The arguments that every clCommand call has, and what becomes of them.
struct record_call {
    cl_command_buffer_khr buffer;
    cl_command_queue queue;
    const cl_properties *properties;
    const cl_sync_point_khr *waits;
    cl_uint wait_count;
    cl_sync_point_khr *point;
    cl_mutable_command_khr *handle;
    struct request request;
    struct entry entry;
};

// Gives the entry of a call that has its request a model, and a launch if it asks for a handle.
cl_int record_launch(struct record_call *call, cl_kernel kernel, const struct given_range *given);

// The entry points of the object itself.
cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                               const cl_properties *properties, cl_int *status);
cl_int clRetainCommandBufferKHR(cl_command_buffer_khr buffer);
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr buffer);
cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr buffer);
cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues, cl_command_buffer_khr buffer,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event);
cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr buffer, cl_command_buffer_info_khr name, size_t capacity,
                                 void *value, size_t *size);
