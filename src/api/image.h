// The work of the clEnqueue calls on images that a command buffer can record too.
#pragma once

#include "commands/transfer.h"

// Some pixels of an image, as the application gives them.
struct selection {
    cl_mem image;
    const size_t *origin, *region;
};

cl_int copy_image(const struct request *request, const struct selection *destination, const struct selection *source);

// In the direction that the request's type says.
cl_int copy_with_buffer(const struct request *request, const struct selection *selection, cl_mem buffer, size_t offset);

cl_int fill_image(const struct request *request, const struct selection *selection, const void *colour);
