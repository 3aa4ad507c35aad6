// An interpreter for as much of OpenCL C as the fuzzer writes. It shares nothing with Weft or LLVM. It runs the
// work-items of a group in step, each statement under a mask, so they meet wherever the source's structure joins them.
// It trusts the source to be valid, and aborts with a message at what it does not know.
#pragma once

#include "fuzz/reference/numbers.h"

enum { MAX_GROUP_SIZE = 256, MAX_PARAMETERS = 40 };

// A `bool` is a uchar, a sampler a uint, and a pointer or an image a ulong that holds an address of the host.
struct data_type {
    enum { NUMBER_TYPE, BOOL_TYPE, POINTER_TYPE, ARRAY_TYPE, STRUCT_TYPE } kind;
    enum element element;
    unsigned lanes;
    size_t size, alignment;
    const struct data_type *target; // of a pointer or an array
    const struct field *fields;
};

struct field {
    const char *name;
    const struct data_type *type;
    size_t offset;
    const struct field *next;
};

// A scalar or a vector.
const struct data_type *number_type(enum element element, unsigned lanes);

struct function {
    const char *name;
    const struct data_type *result;
    struct field parameters[MAX_PARAMETERS]; // the first of its variables
    unsigned parameter_count, label_count;
    size_t frame_size; // of all the variables of one work-item
    const struct node *body;
};

// Returns the last function of the source, which lasts until the next call.
const struct function *parse_kernel(const char *source);

enum image_kind { IMAGE_1D, IMAGE_2D, IMAGE_2D_ARRAY, IMAGE_3D };

// Its rows and slices are packed. The channels are R, RG or RGBA.
struct image {
    enum image_kind kind;
    unsigned size[3], channels;
    enum element element;
    unsigned normalised;
    char *pixels;
};

// A sampler is one of the modes, perhaps with NORMALISED_COORDINATES. It always takes the nearest pixel.
enum { NO_ADDRESSING, CLAMP_TO_EDGE, CLAMP_TO_BORDER, REPEAT, MIRRORED_REPEAT, NORMALISED_COORDINATES = 8 };

struct range {
    size_t offset[3], global[3];
    size_t local[3]; // zero leaves the choice open
};

static inline size_t volume(const size_t sizes[3]) { return sizes[0] * sizes[1] * sizes[2]; }

// Each argument points to the bytes of a value of its parameter's type.
void interpret(const struct function *kernel, void *const *arguments, const struct range *range,
               unsigned sub_group_size);
