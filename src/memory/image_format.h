// The image formats that every device supports.
#pragma once

#include "base/common.h"
#include "base/opencl.h"

enum { MAX_PIXEL_SIZE = 16 };

// Whether the specification defines the format, supported or not.
bool format_is_valid(const cl_image_format *format);
bool format_is_supported(const cl_image_format *format, cl_mem_object_type type);

// Stores at most `capacity` formats, and returns how many there are.
cl_uint formats_list(cl_mem_object_type type, cl_image_format *formats, cl_uint capacity);

// These two take a supported format. The colour is that of clEnqueueFillImage.
size_t format_pixel_size(const cl_image_format *format);
void format_encode(const cl_image_format *format, const void *colour, unsigned char pixel[MAX_PIXEL_SIZE]);
