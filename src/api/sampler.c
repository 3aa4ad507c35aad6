// Samplers.
#include "memory/sampler.h"

#include "api/call.h"
#include "api/query.h"

static cl_int set_property(struct sampler_state *state, cl_sampler_properties name, cl_sampler_properties value) {
    switch (name) {
    case CL_SAMPLER_NORMALIZED_COORDS:
        REQUIRE(value == CL_TRUE || value == CL_FALSE, CL_INVALID_VALUE,
                "whether coordinates are normalised is %#lx, and neither CL_TRUE nor CL_FALSE", value);
        state->is_normalised = value;
        return CL_SUCCESS;
    case CL_SAMPLER_ADDRESSING_MODE:
        REQUIRE(value >= CL_ADDRESS_NONE && value <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE,
                "unknown addressing mode %#lx", value);
        state->addressing = value;
        return CL_SUCCESS;
    case CL_SAMPLER_FILTER_MODE:
        REQUIRE(value == CL_FILTER_NEAREST || value == CL_FILTER_LINEAR, CL_INVALID_VALUE, "unknown filter mode %#lx",
                value);
        state->filter = value;
        return CL_SUCCESS;
    default: return FAIL(CL_INVALID_VALUE, "unsupported sampler property %#lx", name);
    }
}

static cl_int read_properties(const cl_sampler_properties *properties, struct sampler_state *state) {
    size_t i = 0;
    for (; properties[i]; i += 2) {
        TRY(set_property(state, properties[i], properties[i + 1]));
        for (size_t earlier = 0; earlier < i; earlier += 2)
            REQUIRE(properties[earlier] != properties[i], CL_INVALID_VALUE, "the sampler property %#lx is given twice",
                    properties[i]);
        state->properties[i] = properties[i];
        state->properties[i + 1] = properties[i + 1];
    }
    state->property_count = i + 1;
    return CL_SUCCESS;
}

static cl_int create_sampler(cl_context context, const cl_sampler_properties *properties, bool are_reported,
                             cl_sampler *sampler) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    struct sampler_state state = {true, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    if (properties) TRY(read_properties(properties, &state));
    if (!are_reported) state.property_count = 0;
    return sampler_create(context, &state, sampler);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties, cl_int *status) {
    cl_sampler sampler = NULL;
    store_status(status, API_CALL(context, create_sampler(context, properties, true, &sampler)));
    return sampler;
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalised, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status) {
    const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                                is_normalised,
                                                CL_SAMPLER_ADDRESSING_MODE,
                                                addressing,
                                                CL_SAMPLER_FILTER_MODE,
                                                filter,
                                                0};
    cl_sampler sampler = NULL;
    store_status(status, API_CALL(context, create_sampler(context, properties, false, &sampler)));
    return sampler;
}

cl_int clRetainSampler(cl_sampler sampler) { return API_CALL(sampler, retain_checked(sampler, OBJECT_SAMPLER)); }
cl_int clReleaseSampler(cl_sampler sampler) { return API_CALL(sampler, release_checked(sampler, OBJECT_SAMPLER)); }

static cl_int sampler_info(cl_sampler sampler, const struct query *query) {
    REQUIRE_HANDLE(sampler, OBJECT_SAMPLER);
    const struct sampler_state *state = &sampler->state;
    switch (query->name) {
    case CL_SAMPLER_REFERENCE_COUNT: return answer_reference_count(query, &sampler->object);
    case CL_SAMPLER_CONTEXT: return answer_pointer(query, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS: return answer_uint(query, state->is_normalised);
    case CL_SAMPLER_ADDRESSING_MODE: return answer_uint(query, state->addressing);
    case CL_SAMPLER_FILTER_MODE: return answer_uint(query, state->filter);
    case CL_SAMPLER_PROPERTIES:
        return answer(query, state->properties, state->property_count * sizeof *state->properties);
    default: return unknown_query(query);
    }
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(sampler, sampler_info(sampler, &(struct query){name, capacity, value, size}));
}
