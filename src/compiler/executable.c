// Turns a module into an executable: checks the whole program, describes its kernels and lays out its variables.
#include "compiler/executable.h"

#include "compiler/ir/undefined.h"
#include "compiler/link/check.h"
#include "compiler/link/describe.h"
#include "compiler/link/imports.h"
#include "compiler/link/unrolling.h"
#include "compiler/link/variables.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"
#include "compiler/module.h"
#include "compiler/shards.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

// The widest access that either target has to local memory without a reason to align it further.
enum { LOCAL_ARRAY_ALIGNMENT = 16 };

struct creation {
    const struct module *module;
    struct whole_executable *executable;
    struct text volumes;
};

static void internalize(LLVMValueRef value) {
    if (LLVMIsDeclaration(value)) return;
    LLVMSetLinkage(value, LLVMInternalLinkage);
    LLVMSetSection(value, "");
    LLVMSetComdat(value, NULL);
}

// One part of a linked program that needs uniform work-groups is enough for all of its kernels to need them.
static void spread_uniform_groups(struct job *job) {
    bool is_needed = false;
    FOR_EACH_FUNCTION (function, job->module)
        is_needed = is_needed || !strcmp(string_attribute(job, function, ATTRIBUTE_UNIFORM_GROUPS) ?: "", "true");
    FOR_EACH_FUNCTION (function, job->module) {
        if (is_needed && is_kernel(function)) set_string_attribute(function, ATTRIBUTE_UNIFORM_GROUPS, "true");
    }
}

static void keep_what_kernels_reach(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (is_kernel(function))
            LLVMSetLinkage(function, LLVMExternalLinkage);
        else
            internalize(function);
    }
    FOR_EACH_GLOBAL (global, job->module) {
        // These are the lists of constructors, and of `used` and annotated symbols.
        if (LLVMGetLinkage(global) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(global);
        else
            internalize(global);
    }
    job_run_portable_passes(job, "globaldce");
}

// SROA drops an access that is plainly outside its variable.
static void promote_variables(struct job *job) {
    RUN_PASS(define_unset_values, job);
    job_run_portable_passes(job, job->target->checks_bounds ? "function(mem2reg)" : "function(sroa)");
}

// Neighbouring elements can then be loaded together.
static void align_local_arrays(struct job *job) {
    FOR_EACH_GLOBAL (global, job->module) {
        if (!is_pointer_in(global, ADDRESS_LOCAL)) continue;
        if (size_of_type(job, LLVMGlobalGetValueType(global)) % LOCAL_ARRAY_ALIGNMENT == 0)
            LLVMSetAlignment(global, max_size(LLVMGetAlignment(global), LOCAL_ARRAY_ALIGNMENT));
    }
}

// For the vectoriser's remarks, and the checking mode's reports.
static bool needs_source_lines(const struct job *job, const struct executable *executable) {
    for (size_t i = 0; i < executable->kernel_count; i++)
        if (executable->kernels[i].has_remarks) return true;
    return logs_remarks(job->target) || job->target->checks_bounds;
}

static void create(struct job *job, void *data) {
    struct creation *creation = data;
    job->module = bitcode_read(job, creation->module->bitcode);
    struct executable *executable = &creation->executable->public;
    spread_uniform_groups(job);
    bool has_constructor = gather_constructors(job);
    RUN_PASS(keep_what_kernels_reach, job);
    RUN_PASS(promote_variables, job);
    RUN_PASS(align_local_arrays, job);
    struct call_graph graph = call_graph_create(job);
    check_program(job, &graph);
    RUN_PASS(limit_unrolling, job);
    if (gather_imports(job, executable)) graph = call_graph_create(job);
    describe_kernels(job, &graph, executable);
    if (job->target->checks_bounds) RUN_PASS(prepare_bounds_checks, job);
    RUN_PASS(place_program_variables, job, &graph, executable);
    executable->has_constructor = has_constructor;
    executable->kernel_count -= has_constructor;

    if (!needs_source_lines(job, executable)) LLVMStripModuleDebugInfo(job->module);
    job_step_done(job, "checked");
    volumes_write(job, creation->executable, &creation->volumes);
}

cl_int executable_create(const struct target *target, const struct module *module, struct text *log,
                         struct executable **executable) {
    struct whole_executable *whole = calloc(1, sizeof *whole);
    if (!whole) return OUT_OF_MEMORY();
    whole->target = target;
    struct creation creation = {module, whole};
    if (!job_run(target, log, create, &creation)) {
        text_free(&creation.volumes);
        executable_free(&whole->public);
        return CL_BUILD_PROGRAM_FAILURE;
    }
    *executable = &whole->public;
    return CL_SUCCESS;
}

void executable_require_uniform_groups(struct executable *executable) {
    struct kernel_description *kernels = (struct kernel_description *)executable->kernels;
    for (size_t i = 0; i < executable->kernel_count; i++) kernels[i].needs_uniform_groups = true;
}

void executable_free(struct executable *executable) {
    if (!executable) return;
    struct whole_executable *whole = whole_of(executable);
    executable->kernel_count += executable->has_constructor;
    free_descriptions(executable);
    free_imports(executable);
    free(executable->variables.content);
    free(executable->variables.addresses);
    free(whole->bitcode.data);
    free(whole);
}
