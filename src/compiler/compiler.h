// The compiler as the runtime sees it: text in, code and a description of kernels out.
//
// Every function may be called from any thread, also at once on the same module or executable, which never change.
// One that fails sets a reason (base/error.h); those that take a log also explain there, with line and column.
#pragma once

#include "abi/code.h"
#include "abi/description.h"
#include "abi/facts.h"
#include "base/error.h"
#include "base/text.h"
#include "compiler/front/text.h"
#include "compiler/spirv/spirv.h"
#include "compiler/target/target.h"

// ---- Modules: portable IR from before built-ins are linked ----

enum module_kind { MODULE_OBJECT, MODULE_LIBRARY, MODULE_EXECUTABLE };

struct module;

// Compiles to a MODULE_OBJECT as clCompileProgram does, or to a MODULE_EXECUTABLE as clBuildProgram does. Fails with
// that call's codes: CL_INVALID_COMPILER_OPTIONS and CL_COMPILE_PROGRAM_FAILURE, or CL_INVALID_BUILD_OPTIONS and
// CL_BUILD_PROGRAM_FAILURE. Options may be null here and below.
cl_int module_compile(const struct target *target, const struct source *source, const char *options,
                      enum module_kind kind, struct text *log, struct module **module);

// What module_compile does for a source. It checks the rest of the module.
cl_int module_translate(const struct target *target, const struct spirv *spirv, const char *options,
                        enum module_kind kind, struct text *log, struct module **module);

// Links as clLinkProgram does, to a library if the options say so. Fails with CL_INVALID_LINKER_OPTIONS or
// CL_LINK_PROGRAM_FAILURE.
cl_int module_link(const struct target *target, struct module *const *inputs, size_t count, const char *options,
                   struct text *log, struct module **module);

// Checks clLinkProgram's options without linking.
cl_int check_link_options(const char *string);

enum module_kind module_kind(const struct module *module);
void module_free(struct module *module);

// ---- Executables: a whole program, checked and described ----

// Checks everything about a module that can be wrong short of assembling it. It keeps no pointer to `module`, but one
// to `target`. Fails with CL_BUILD_PROGRAM_FAILURE.
cl_int executable_create(const struct target *target, const struct module *module, struct text *log,
                         struct executable **executable);
void executable_free(struct executable *executable);

// For one that no other thread has yet.
void executable_require_uniform_groups(struct executable *executable);

// ---- Code: one kernel, for launches of which some facts are known ----

// Fails with CL_BUILD_PROGRAM_FAILURE.
cl_int executable_generate(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                           struct text *log, struct kernel_code *code);
void kernel_code_free(struct kernel_code *code);

// Generates PTX that takes no launch_info, for CUDA programs. The kernel must need no report, variables or images.
cl_int executable_export(const struct executable *executable, size_t kernel, struct text *log,
                         struct kernel_code *code);

// ---- Listings: the code of several kernels as one text, for people and for other tools ----

enum listing_form { LISTING_IR, LISTING_ASSEMBLY };

struct listed_kernel {
    size_t index;
    struct launch_facts facts;
};

// The IR is what the back end is given, and a GPU's assembly is PTX. Fails with CL_BUILD_PROGRAM_FAILURE.
cl_int executable_list(const struct executable *executable, const struct listed_kernel *kernels, size_t count,
                       enum listing_form form, struct text *log, struct text *text);
