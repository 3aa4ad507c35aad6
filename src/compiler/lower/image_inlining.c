// Inlines each image read and write whose format and sampler have turned out to be constants.
//
// The library's image functions (builtins/image/) take both in their first argument and are `noinline`, so that a
// kernel which knows neither has one copy of each, however often it reads. LLVM folds constants as it inlines, and
// copies only the few instructions that the format needs.
#include "compiler/llvm/edit.h"
#include "compiler/lower/builtins/library.h"
#include "compiler/lower/passes.h"

static bool is_image_function(LLVMValueRef function) {
    return starts_with(value_name(function), STORED_PREFIX "__image_");
}

static bool has_image_functions(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module)
        if (is_image_function(function)) return true;
    return false;
}

// Returns whether it found any that had no mark.
static bool mark_known_calls(struct job *job) {
    bool found = false;
    FOR_EACH_FUNCTION (function, job->module) {
        if (!is_image_function(function)) continue;
        FOR_EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            if (!LLVMIsAConstantInt(LLVMGetOperand(call, 0))) continue;
            found |= !get_attribute(call, LLVMAttributeFunctionIndex, "alwaysinline");
            add_attribute(job, call, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        }
    }
    return found;
}

void inline_image_functions(struct job *job) {
    if (!has_image_functions(job)) return;
    job_run_portable_passes(job, "always-inline,function(instsimplify,sroa,instsimplify)");
    while (mark_known_calls(job)) job_run_portable_passes(job, "always-inline");
    job_run_portable_passes(job, "globaldce");
}
