// Reads and writes images by the specification's formulas for the nearest pixel.
#include "fuzz/reference/evaluate.h"

#include <math.h>
#include <string.h>

static const struct image *image_of(const struct call *call, unsigned item) {
    return (const struct image *)get_pointer(call->arguments[0], item);
}

static int clamp_index(double index, unsigned size) { return (int)fmax(0, fmin(index, size - 1)); }

// The result lies outside the image only for the border.
static int address(float coordinate, unsigned size, unsigned sampler) {
    unsigned mode = sampler & ~NORMALISED_COORDINATES;
    if (mode == REPEAT) coordinate -= floorf(coordinate);
    if (mode == MIRRORED_REPEAT) coordinate = fabsf(coordinate - 2 * rintf(coordinate / 2));
    int index = (int)floorf(sampler & NORMALISED_COORDINATES ? coordinate * (float)size : coordinate);
    if (mode == REPEAT) return index % (int)size;
    return mode == CLAMP_TO_BORDER ? index : clamp_index(index, size);
}

// Returns null for the border.
static char *find_pixel(const struct image *image, struct value coordinates, unsigned item, unsigned sampler) {
    size_t pixel = 0;
    for (unsigned axis = min_size(coordinates.type->lanes, 3); axis-- > 0;) {
        union number number = get(coordinates, item, axis);
        float coordinate = is_real(coordinates.type->element) ? (float)number.real : (float)number.integer;
        unsigned size = image->size[axis];
        bool is_layer = image->kind == IMAGE_2D_ARRAY && axis == 2;
        int index = is_layer ? clamp_index(rintf(coordinate), size) : address(coordinate, size, sampler);
        if (index < 0 || index >= (int)size) return NULL;
        pixel = pixel * size + index;
    }
    return image->pixels + pixel * image->channels * element_size(image->element);
}

static union number read_channel(const struct image *image, const char *pixel, unsigned channel, enum element to) {
    union number number = {channel == 3 && image->channels < 4};
    if (!pixel || channel >= image->channels) return convert_number(number, INT, to, (struct conversion){0});
    number = load_number(pixel + channel * element_size(image->element), image->element);
    if (image->normalised) number.real = (double)number.bits / (double)greatest_number(image->element).bits;
    return number;
}

struct value read_image(const struct call *call) {
    enum element element = *call->suffix == 'f' ? FLOAT : *call->suffix == 'i' ? INT : UINT;
    struct value result = make_value(call->group, number_type(element, 4));
    FOR_EACH_IN (item, call->mask) {
        const struct image *image = image_of(call, item);
        unsigned sampler = call->count == 3 ? get(call->arguments[1], item, 0).bits : NO_ADDRESSING;
        const char *pixel = find_pixel(image, call->arguments[call->count - 1], item, sampler);
        for (unsigned channel = 0; channel < 4; channel++)
            put(result, item, channel, read_channel(image, pixel, channel, element));
    }
    return result;
}

struct value write_image(const struct call *call) {
    struct value colour = call->arguments[2];
    FOR_EACH_IN (item, call->mask) {
        const struct image *image = image_of(call, item);
        char *pixel = find_pixel(image, call->arguments[1], item, CLAMP_TO_BORDER);
        if (!pixel) give_up("a write outside an image");
        for (unsigned channel = 0; channel < image->channels; channel++) {
            union number number = get(colour, item, channel);
            if (image->normalised) number.real *= (double)greatest_number(image->element).bits;
            number =
                convert_number(number, colour.type->element, image->element, (struct conversion){true, TO_NEAREST});
            store_number(pixel + channel * element_size(image->element), image->element, number);
        }
    }
    return colour;
}

struct value query_image(const struct call *call) {
    unsigned axis = !strcmp(call->suffix, "width") ? 0 : !strcmp(call->suffix, "height") ? 1 : 2;
    struct value result = make_value(call->group, number_type(strcmp(call->suffix, "array_size") ? INT : ULONG, 1));
    FOR_EACH_IN (item, call->mask) put(result, item, 0, (union number){image_of(call, item)->size[axis]});
    return result;
}
