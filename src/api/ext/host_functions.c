// cl_weft_host_functions
#include "program/host_functions.h"
#include "api/extensions.h"

#include <weft/host_functions.h>

#define NAME "cl_weft_host_functions"

static bool can_call_host(cl_context context) {
    for (cl_uint i = 0; i < context->device_count; i++)
        if (device_lists(context->devices[i], NAME)) return true;
    return false;
}

static cl_int register_function(cl_context context, const char *name, host_function *function) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    REQUIRE(can_call_host(context), CL_INVALID_OPERATION, "no device of the context can call host functions");
    REQUIRE(name, CL_INVALID_VALUE, "the name is null");
    REQUIRE(is_import_name(name), CL_INVALID_VALUE,
            "\"%s\" cannot name a host function: that takes an identifier that starts with a letter, and not printf",
            name);
    return host_function_register(context, name, function);
}

static cl_int clRegisterHostFunctionWEFT(cl_context context, const char *name, cl_host_function_weft function) {
    return API_CALL(context, register_function(context, name, function));
}

const struct extension HOST_FUNCTIONS_EXTENSION = {
    NAME,
    CL_MAKE_VERSION(1, 0, 0),
    (const struct extension_function[]){{"clRegisterHostFunctionWEFT", clRegisterHostFunctionWEFT}, {0}},
};
