// Whether a program needs more than a version of OpenCL promises. It takes no device.
#pragma once

#include "base/opencl.h"
#include "base/text.h"
#include "compiler/front/text.h"

// From best to worst.
enum verdict { VERDICT_PORTABLE, VERDICT_NOT_PORTABLE, VERDICT_DOES_NOT_COMPILE };

struct portability_question {
    const char *name; // of the source, for what has no line
    struct source source;
    const char *options;
    unsigned version;    // 120 for OpenCL 1.2, or 0 for that of the options' language
    const char *allowed; // extensions and features to take for granted, separated by spaces
    size_t group_size;   // the work-items in a group to take for granted
};

struct portability_answer {
    enum verdict verdict;
    unsigned version;
    struct text report; // lines in the form of a compiler's. The caller frees it
};

// Fails with CL_INVALID_BUILD_OPTIONS.
cl_int portability_check(const struct portability_question *question, struct portability_answer *answer);
