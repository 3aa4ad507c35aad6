// Reads an image at real coordinates, by the formulae of the OpenCL C specification's "Image Addressing and Filtering".
#include "image.h"

#pragma OPENCL FP_CONTRACT ON

// The pixels that a coordinate selects along one axis. The nearest filter uses the first alone.
struct taps {
    int first, second;
    float weight; // of the second
};

static bool is_linear(uint state) { return sampler_of(state) & CLK_FILTER_LINEAR; }

static float in_pixels(uint state, float coordinate, int size) {
    if (!(sampler_of(state) & CLK_NORMALIZED_COORDS_TRUE)) return coordinate;
    if (addressing_of(state) == CLK_ADDRESS_REPEAT) coordinate -= FLOOR(coordinate);
    if (addressing_of(state) == CLK_ADDRESS_MIRRORED_REPEAT)
        coordinate = __builtin_fabsf(coordinate - 2 * RINT(0.5f * coordinate));
    return coordinate * size;
}

// Anything further out, NaN too, gives a pixel that is just outside, as is the next one.
static int to_index(float whole, int size) {
    whole = whole > -2 ? whole : -2;
    return (int)(whole < size ? whole : size);
}

// The other modes are __image_read's.
static int wrap(uint state, int index, int size) {
    if (addressing_of(state) != CLK_ADDRESS_REPEAT) return index;
    return index < 0 ? index + size : index >= size ? index - size : index;
}

static struct taps find_taps(uint state, float coordinate, int size) {
    float position = in_pixels(state, coordinate, size);
    if (is_linear(state)) position -= 0.5f;
    float whole = FLOOR(position);
    int index = to_index(whole, size);
    return (struct taps){wrap(state, index, size), wrap(state, index + 1, size), position - whole};
}

static struct taps find_layer(float coordinate, int layers) {
    return (struct taps){to_index(RINT(coordinate), layers)};
}

static float4 blend(float4 first, float4 second, float weight) { return (1 - weight) * first + weight * second; }

static float4 filter_row(IMAGE_PARAMETERS, struct taps x, int y, int z) {
    return blend(as_float4(__image_read(IMAGE, (int4)(x.first, y, z, 0))),
                 as_float4(__image_read(IMAGE, (int4)(x.second, y, z, 0))), x.weight);
}

static float4 filter_slice(IMAGE_PARAMETERS, struct taps x, struct taps y, int z) {
    float4 first = filter_row(IMAGE, x, y.first, z);
    return dimensions_of(state) == 1 ? first : blend(first, filter_row(IMAGE, x, y.second, z), y.weight);
}

IMAGE_FUNCTION uint4 __image_sample(IMAGE_PARAMETERS, float4 position) {
    uint dimensions = dimensions_of(state);
    struct taps x = find_taps(state, position.x, size.x);
    struct taps y = dimensions > 1 ? find_taps(state, position.y, size.y) : find_layer(position.y, size.z);
    struct taps z = dimensions > 2 ? find_taps(state, position.z, size.z) : find_layer(position.z, size.z);
    if (!is_linear(state)) return __image_read(IMAGE, (int4)(x.first, y.first, z.first, 0));
    float4 first = filter_slice(IMAGE, x, y, z.first);
    return as_uint4(dimensions < 3 ? first : blend(first, filter_slice(IMAGE, x, y, z.second), z.weight));
}
