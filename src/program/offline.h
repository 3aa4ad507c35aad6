// Compiles for a device that need not be present.
#pragma once

#include "program/binary.h"

enum offline_output { OUTPUT_BINARY, OUTPUT_IR, OUTPUT_ASSEMBLY };

struct offline_choices {
    enum offline_output output;
    const char *kernel;     // the only one to generate code for, or null
    uint32_t local_size[3]; // of the ordinary launches that the code is for, or zeros for the general code
};

// Fails as clBuildProgram does, or with CL_INVALID_KERNEL_NAME.
cl_int offline_compile(const struct target *target, const struct compilation *compilation,
                       const struct offline_choices *choices, struct text *log, struct text *output);
