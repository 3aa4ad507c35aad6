// Images. One is a buffer, or a view of one, whose bytes are rows of pixels: residency and hazards see only the buffer.
#pragma once

#include "compiler/image.h"
#include "memory/buffer.h"
#include "memory/image_format.h"

// What a struct image_argument has room for.
#define MAX_ROW_PITCH ((size_t)UINT32_MAX)
#define MAX_SLICE_ROWS ((size_t)UINT16_MAX)

struct image {
    cl_mem_object_type type;
    cl_image_format format;
    size_t pixel_size;
    size_t size[3];                // width, height, and depth or layers; 1 where the type has none
    size_t row_pitch, slice_pitch; // neither is zero, and the second is a multiple of the first
    cl_mem source;                 // the buffer or image whose pixels it shares, retained; or null
};

// The bytes from the first pixel to just past the last.
size_t image_extent(const struct image *image);

// `host` is as for a buffer, and has the image's pitches. It is null if the image has a source.
cl_int image_create(cl_context context, cl_mem_flags flags, const struct image *image, void *host, cl_mem *memory);

// All but the address of the pixels.
struct image_argument image_as_argument(const struct image *image);
