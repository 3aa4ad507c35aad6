// Programs in an intermediate language, which is SPIR-V.
#include "api/il.h"

#include "api/call.h"
#include "program/program.h"

static cl_int create_from_il(cl_context context, const void *il, size_t length, cl_program *program) {
    REQUIRE_HANDLE(context, OBJECT_CONTEXT);
    REQUIRE(il && length, CL_INVALID_VALUE, "the IL is null or empty");
    return program_from_il(context, il, length, program);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *status) {
    cl_program program = NULL;
    store_status(status, API_CALL(context, create_from_il(context, il, length, &program)));
    return program;
}

static cl_int specialise(cl_program program, cl_uint id, size_t size, const void *value) {
    REQUIRE_HANDLE(program, OBJECT_PROGRAM);
    REQUIRE(program->origin == PROGRAM_FROM_IL, CL_INVALID_PROGRAM, "the program was not created from IL");
    struct specialisation *constant = spirv_constant(&program->il, id);
    REQUIRE(constant, CL_INVALID_SPEC_ID, "the program has no specialisation constant %u", id);
    REQUIRE(size == constant->size, CL_INVALID_VALUE, "specialisation constant %u has %u bytes, not %zu", id,
            constant->size, size);
    REQUIRE(value, CL_INVALID_VALUE, "the value is null");
    program_specialise(program, constant, value);
    return CL_SUCCESS;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value) {
    return API_CALL(program, specialise(program, id, size, value));
}

// ---- Queries ----

static cl_int answer_names(const struct query *query) {
    struct text names = {0};
    for (unsigned minor = 0; minor <= MAX_SPIRV_MINOR; minor++)
        text_printf(&names, "%sSPIR-V_1.%u", minor ? " " : "", minor);
    return answer_text(query, &names);
}

static cl_int answer_versions(const struct query *query) {
    cl_name_version versions[MAX_SPIRV_MINOR + 1];
    for (unsigned minor = 0; minor <= MAX_SPIRV_MINOR; minor++)
        versions[minor] = (cl_name_version){CL_MAKE_VERSION(1, minor, 0), "SPIR-V"};
    return answer(query, versions, sizeof versions);
}

cl_int il_info(const struct query *query) {
    const struct spirv_support *support = &SPIRV_SUPPORT;
    switch (query->name) {
    case CL_DEVICE_IL_VERSION: return answer_names(query);
    case CL_DEVICE_ILS_WITH_VERSION: return answer_versions(query);
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS:
        return answer(query, support->instruction_sets, support->instruction_set_count * sizeof(char *));
    case CL_DEVICE_SPIRV_EXTENSIONS:
        return answer(query, support->extensions, support->extension_count * sizeof(char *));
    case CL_DEVICE_SPIRV_CAPABILITIES:
        return answer(query, support->capabilities, support->capability_count * sizeof(cl_uint));
    default: return unknown_query(query);
    }
}
