// Recording a launch in a command buffer. The files that include this define CL_NO_PROTOTYPES first, since Khronos's
// headers may declare another version of the entry points.
#pragma once

#include "api/call.h"
#include "api/extensions.h"
#include "api/launch.h"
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
    struct record_entry entry;
};

// Gives the entry of a call that has its request a prototype, and a launch if it asks for a handle.
cl_int record_launch(struct record_call *call, cl_kernel kernel, const struct given_range *given);
