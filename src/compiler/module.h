// What a module holds, and how IR gets into and out of one.
#pragma once

#include "compiler/front/inputs.h"
#include "compiler/ir/dialect.h"
#include "compiler/llvm/job.h"

struct module {
    enum module_kind kind;
    enum architecture architecture;
    struct blob bitcode;
    struct inputs inputs; // of one that has just been compiled from source
};

// Takes over the bitcode, also when it fails.
cl_int module_create(const struct target *target, enum module_kind kind, struct blob bitcode, struct module **module);

LLVMModuleRef bitcode_read(struct job *job, struct blob bitcode);

// Reads a function's body only when the linker asks for it. The bitcode must outlast the result.
LLVMModuleRef bitcode_read_lazily(struct job *job, struct blob bitcode);

// Of the job's module. The caller frees the result.
struct blob bitcode_write(struct job *job);
