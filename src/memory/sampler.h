// Sampler objects. A kernel takes a copy of the state, so no command refers to one.
#pragma once

#include "platform/context.h"

enum { MAX_SAMPLER_PROPERTIES = 7 }; // three names with their values, and the terminator

struct sampler_state {
    bool is_normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    cl_sampler_properties properties[MAX_SAMPLER_PROPERTIES]; // as the application gave them
    size_t property_count;
};

struct _cl_sampler {
    struct object object;
    cl_context context; // retained
    struct sampler_state state;
};

cl_int sampler_create(cl_context context, const struct sampler_state *state, cl_sampler *sampler);
