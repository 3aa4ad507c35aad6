// The first argument of each of the library's image functions: one word with all that decides which code an access
// needs. Both C and OpenCL C include this file.
#pragma once

enum {
    STATE_TYPE_SHIFT = 0,        // the low byte of a cl_channel_type
    STATE_ORDER_SHIFT = 8,       // the low byte of a cl_channel_order
    STATE_SAMPLER_SHIFT = 16,    // a sampler's CLK_ flags; none for an access without one
    STATE_DIMENSIONS_SHIFT = 24, // 1 to 3, not counting an array's layers
    STATE_IS_ARRAY = 1 << 26,

    CHANNEL_CODE_BASE = 0x1000, // the rest of every channel type and order
};
