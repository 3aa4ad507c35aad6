#include "api/ext/tools.h"

#include "api/extensions.h"
#include "platform/platform.h"

#include <string.h>

const char *weft_reason(void) { return failure_reason(); }
const struct missing_gpu *weft_missing_gpus(size_t *count) { return missing_gpus(count); }

// ---- Targets ----

static cl_int find_present_gpu(struct target *target) {
    cl_uint count;
    const cl_device_id *devices = platform_devices(true, &count);
    REQUIRE(count && devices[0]->info.type & CL_DEVICE_TYPE_GPU, CL_DEVICE_NOT_FOUND,
            "this machine has no GPU: name a target such as sm_90");
    *target = devices[0]->target;
    return CL_SUCCESS;
}

cl_int weft_find_target(const char *name, unsigned cuda_version, struct target *target) {
    bool is_present = !strcmp(name, "cpu") || !strcmp(name, "gpu");
    if (!strcmp(name, "cpu"))
        *target = host_device()->target;
    else
        TRY(is_present ? find_present_gpu(target) : find_named_target(name, cuda_version, target));
    REQUIRE(!cuda_version || (!is_present && target->capabilities.is_simt), CL_INVALID_VALUE,
            "a version of CUDA goes with a target such as sm_90, and not with %s", name);
    return CL_SUCCESS;
}

void weft_describe_target(cl_device_id device, struct text *line) {
    device->driver->describe_target(&device->target, line);
}

// ---- Compiling ----

cl_int weft_compile(const struct target *target, const struct weft_program *program,
                    const struct offline_choices *choices, struct text *log, struct text *output) {
    struct source source = {program->content.data, program->content.size};
    struct spirv spirv = {0};
    if (program->is_spirv) TRY(spirv_load(program->content.data, program->content.size, &spirv));
    struct compilation compilation = {program->is_spirv ? NULL : &source, &spirv, program->options, MODULE_EXECUTABLE};
    cl_int status = offline_compile(target, &compilation, choices, log, output);
    spirv_free(&spirv);
    return status;
}

// ---- The cache ----

cl_int weft_survey_cache(struct cache_survey *survey) { return cache_survey(survey); }
cl_int weft_clear_cache(void) { return cache_clear(); }

#define FUNCTION(name) {#name, name}

const struct extension TOOLS_EXTENSION = {
    .name = "weft_tools",
    .functions =
        (const struct extension_function[]){
            FUNCTION(weft_reason),
            FUNCTION(weft_missing_gpus),
            FUNCTION(weft_describe_target),
            FUNCTION(weft_find_target),
            FUNCTION(weft_compile),
            FUNCTION(weft_survey_cache),
            FUNCTION(weft_clear_cache),
            {0},
        },
};

// ---- Portability ----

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
