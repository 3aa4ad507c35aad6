// What the image functions share.
//
// An image reaches them as a state (abi/image_state.h), its first pixel, its size and its pitches. The size is a width,
// a height and a depth or number of layers, each at least 1. The pitches are the bytes in a row and the rows in a
// slice. A colour is four words in the order RGBA: floats, or integers if that is what the format holds.
#pragma once

#include "../../abi/image_state.h"
#include "../library.h"

// compiler/lower/inlining.c inlines the calls whose state is a constant.
#define IMAGE_FUNCTION BUILTIN __attribute__((noinline))

#define IMAGE_PARAMETERS uint state, global uchar *pixels, int4 size, uint2 pitch
#define IMAGE state, pixels, size, pitch

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define FLOOR __builtin_elementwise_floor
#define RINT __builtin_elementwise_rint

static uint dimensions_of(uint state) { return state >> STATE_DIMENSIONS_SHIFT & 3; }
static uint sampler_of(uint state) { return state >> STATE_SAMPLER_SHIFT & 0xff; }

static uint addressing_of(uint state) {
    return sampler_of(state) &
           (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT);
}

// The position is that of a built-in: the layer of an array follows the image's own dimensions.
IMAGE_FUNCTION uint4 __image_read(IMAGE_PARAMETERS, int4 position);
