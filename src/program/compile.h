// Turns a source or SPIR-V into a module, unless the disk cache has the result.
#pragma once

#include "compiler/spirv.h"

struct compilation {
    const struct source *source; // or else
    const struct spirv *spirv;
    const char *options;
    enum module_kind kind;
};

// Fails as module_compile does.
cl_int compile_module(const struct target *target, const struct compilation *compilation, struct text *log,
                      struct module **module);
