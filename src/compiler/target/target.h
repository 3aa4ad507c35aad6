// What code is generated for.
#pragma once

#include "base/common.h"

enum architecture { ARCHITECTURE_X86_64, ARCHITECTURE_NVPTX };

enum { MAX_CPU_WIDTH = 64 }; // work-items that the CPU runs side by side

// What code is generated for, and the language that its programs see.
struct target {
    enum architecture architecture;
    const char *extensions;     // OpenCL extensions and OpenCL C features that are defined, separated by spaces
    const char *api_extensions; // those that have no macro, though a pragma may name them; or null
    size_t stack_size;          // bytes that each work-item has for recursive calls
    unsigned sub_group_size;    // of every kernel: a warp, or the 32-bit lanes of a vector register
    // x86-64: LLVM's names
    const char *cpu, *cpu_features;
    bool checks_bounds; // kernels check their accesses: see docs/checking.md
    // NVPTX
    unsigned compute_capability; // 90 for 9.0; a card newer than LLVM knows gets the newest PTX that it can run
    unsigned cuda_version;       // of the installed driver, as 12040 for 12.4: it bounds the PTX version
};

// The first version of CUDA that knows a compute capability, or 0 if the compiler does not know it.
unsigned first_cuda_version(unsigned compute_capability);

static inline bool has_tactics(const struct target *target) { return target->architecture == ARCHITECTURE_NVPTX; }
