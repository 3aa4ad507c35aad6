// What a module holds.
#pragma once

#include "compiler/compiler.h"
#include "compiler/front/inputs.h"
#include "compiler/ir/dialect.h"
#include "compiler/llvm/job.h"

struct module {
    enum module_kind kind;
    struct blob bitcode;
    struct inputs inputs; // of one that has just been compiled from source
};

// Takes over the bitcode, also when it fails.
cl_int module_create(enum module_kind kind, struct blob bitcode, struct module **module);
