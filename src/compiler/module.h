// What a module holds, and how IR gets into and out of one.
#pragma once

#include "compiler/front/inputs.h"
#include "compiler/job.h"

struct module {
    enum module_kind kind;
    enum architecture architecture;
    struct blob bitcode;
    struct inputs inputs; // of one that has just been compiled from source
};

// The build options that outlast the front end are string attributes of each function, so they survive linking.
#define ATTRIBUTE_ARGUMENT_INFO "weft-argument-info"
#define ATTRIBUTE_CPU_WIDTH "weft-cpu-width"
#define ATTRIBUTE_EXACT_DIVIDE "weft-exact-divide"
#define ATTRIBUTE_MAX_REGISTERS "weft-max-registers"
#define ATTRIBUTE_RELAXED_MATH "weft-relaxed-math"
#define ATTRIBUTE_REMARKS "weft-remarks"

// Takes over the bitcode, also when it fails.
cl_int module_create(const struct target *target, enum module_kind kind, struct blob bitcode, struct module **module);

LLVMModuleRef bitcode_read(struct job *job, struct blob bitcode);

// Reads a function's body only when the linker asks for it. The bitcode must outlast the result.
LLVMModuleRef bitcode_read_lazily(struct job *job, struct blob bitcode);

// Of the job's module. The caller frees the result.
struct blob bitcode_write(struct job *job);
