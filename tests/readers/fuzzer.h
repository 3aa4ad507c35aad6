// What the fuzzers of the readers share.
#pragma once

#include "compiler/compiler.h"

#include <stdio.h>
#include <stdlib.h>

// Ends the run, so that libFuzzer keeps the input.
#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (condition) break;                                                                                          \
        fprintf(stderr, "%s:%d: expected %s; the reason is '%s'\n", __FILE__, __LINE__, #condition, failure_reason()); \
        abort();                                                                                                       \
    } while (0)

static const struct target TARGETS[] = {
    {ARCHITECTURE_X86_64, .extensions = "cl_khr_fp64", .sub_group_size = 8, .cpu = "x86-64", .cpu_features = ""},
    {ARCHITECTURE_NVPTX, .extensions = "cl_khr_fp64", .sub_group_size = 32, .compute_capability = 90,
     .cuda_version = 12040},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
