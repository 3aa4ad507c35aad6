// Any string is either taken apart or refused with the caller's code and a reason, at every stage.
#include "compiler/front/options.h"
#include "fuzzer.h"

#include <string.h>

static void parse(const char *string, enum option_stage stage) {
    struct options options;
    clear_reason();
    cl_int error = options_parse(string, stage, CL_INVALID_BUILD_OPTIONS, &options);
    if (error) {
        EXPECT(error == CL_INVALID_BUILD_OPTIONS && *failure_reason());
        return;
    }
    size_t length = 0;
    for (size_t i = 0; i < options.clang_argument_count; i++) length += strlen(options.clang_arguments[i]);
    EXPECT(length <= strlen(string));
    EXPECT(options.cpu_width <= MAX_CPU_WIDTH);
    options_free(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *string = strndup((const char *)data, size);
    parse(string, STAGE_COMPILE);
    parse(string, STAGE_LINK);
    free(string);
    return 0;
}
