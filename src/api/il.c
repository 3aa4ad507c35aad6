#include "api/call.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
#define lacks(code, feature) FAIL(code, "no device supports " #feature)
#define refuse(handle, kind, feature) lacks(CL_INVALID_OPERATION, feature)

// ---- Intermediate languages ----

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *status) {
    store_status(status, API_CALL(context, refuse(context, OBJECT_CONTEXT, IL)));
    return NULL;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value) {
    return API_CALL(program, refuse(program, OBJECT_PROGRAM, IL));
}
