#include "api/ext/portability.h"

#include "api/extensions.h"

#include <string.h>

static const unsigned VERSIONS[] = {100, 110, 120, 200, 210, 220, 300, 310};

static cl_int check_version(unsigned version) {
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++)
        if (version == VERSIONS[i]) return CL_SUCCESS;
    REQUIRE(!version, CL_INVALID_VALUE, "there is no OpenCL %u.%u: use 1.0, 1.1, 1.2, 2.0, 2.1, 2.2, 3.0 or 3.1",
            version / 100, version / 10 % 10);
    return CL_SUCCESS;
}

// Each becomes a macro.
static cl_int check_names(const char *names) {
    while (*(names += strspn(names, " "))) {
        size_t length = strcspn(names, " ");
        bool has_prefix =
            !strncmp(names, "cl_", strlen("cl_")) || !strncmp(names, "__opencl_c_", strlen("__opencl_c_"));
        REQUIRE(has_prefix && strspn(names, "abcdefghijklmnopqrstuvwxyz0123456789_") == length, CL_INVALID_VALUE,
                "'%.*s' is not the name of an extension or feature, such as cl_khr_fp64 or __opencl_c_images",
                (int)length, names);
        names += length;
    }
    return CL_SUCCESS;
}

static cl_int check_portability(const struct portability_question *question, struct portability_answer *answer) {
    TRY(check_version(question->version));
    TRY(check_names(question->allowed));
    TRY(portability_check(question, answer));
    return answer->report.truncated ? OUT_OF_MEMORY() : CL_SUCCESS;
}

cl_int weft_check_portability(const struct portability_question *question, struct portability_answer *answer) {
    *answer = (struct portability_answer){0};
    cl_int error = check_portability(question, answer);
    if (error) {
        text_free(&answer->report);
        text_printf(&answer->report, "%s", failure_reason());
    }
    return error;
}

const struct extension PORTABILITY_EXTENSION = {
    .name = "weft_portability",
    .functions = (const struct extension_function[]){{"weft_check_portability", weft_check_portability}, {0}},
};
