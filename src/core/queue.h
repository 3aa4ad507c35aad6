// Command queues.
#pragma once

#include "core/context.h"

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    cl_queue_properties property_list[5]; // as CL_QUEUE_PROPERTIES_ARRAY: the API layer fills it in
    size_t property_length;
};

cl_int queue_create(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                    cl_command_queue *queue);

// Commands are submitted as soon as they are ready, so there is nothing to flush.
cl_int queue_finish(cl_command_queue queue);
