// Images and samplers as kernel arguments: what the runtime and generated code agree on.
#pragma once

#include "abi/image_state.h"
#include "base/common.h"
#include "base/opencl.h"

// An image in the argument block. A size that the image's type does not have is 1, and the layers of an array are its
// depth. The address and the row pitch are multiples of the size of a pixel.
struct image_argument {
    char *pixels;
    uint32_t row_pitch; // in bytes
    uint32_t width;
    uint16_t height, depth;
    uint16_t slice_rows; // the slice pitch, in rows
    uint16_t format;     // an image_format_code
};

// Never zero. It is also the image's launch fact.
static inline uint16_t image_format_code(const cl_image_format *format) {
    return (format->image_channel_order - CHANNEL_CODE_BASE) << STATE_ORDER_SHIFT |
           (format->image_channel_data_type - CHANNEL_CODE_BASE) << STATE_TYPE_SHIFT;
}

// A sampler in the argument block, and its launch fact: the value that OpenCL C's CLK_ flags give it, never zero.
typedef uint32_t sampler_argument;

static inline sampler_argument sampler_code(bool is_normalised, cl_addressing_mode addressing, cl_filter_mode filter) {
    return is_normalised | (addressing - CL_ADDRESS_NONE) << 1 | (filter == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

// Not counting the layers of an array.
static inline unsigned image_dimensions(cl_mem_object_type type) {
    if (type == CL_MEM_OBJECT_IMAGE3D) return 3;
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2 : 1;
}

static inline bool image_is_array(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static inline bool image_has_slices(cl_mem_object_type type) {
    return image_is_array(type) || type == CL_MEM_OBJECT_IMAGE3D;
}
