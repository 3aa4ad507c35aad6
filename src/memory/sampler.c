#include "memory/sampler.h"

#include <stdlib.h>

static void destroy(struct object *object) {
    cl_sampler sampler = (cl_sampler)object;
    release(sampler->context);
    free(sampler);
}

cl_int sampler_create(cl_context context, const struct sampler_state *state, cl_sampler *sampler) {
    cl_sampler made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    *made = (struct _cl_sampler){.context = retain(context), .state = *state};
    object_init(&made->object, OBJECT_SAMPLER, destroy);
    *sampler = made;
    return CL_SUCCESS;
}
