// Lowers one kernel to the form that lower.h describes.
#include "compiler/attributes.h"
#include "compiler/calls.h"
#include "compiler/edit.h"
#include "compiler/lower/builtins.h"
#include "compiler/lower/steps.h"

// Clang takes every OpenCL function for non-recursive, and a function may return though it says that it does not.
static void drop_promises(LLVMValueRef holder) {
    remove_attribute(holder, LLVMAttributeFunctionIndex, "norecurse");
    remove_attribute(holder, LLVMAttributeFunctionIndex, "noreturn");
}

static void return_where_unreachable(struct job *job, LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction)) drop_promises(instruction);
    if (!LLVMIsAUnreachableInst(instruction)) return;
    build_before(job, instruction);
    build_empty_return(job);
    LLVMInstructionEraseFromParent(instruction);
}

static void make_ordinary_function(struct job *job, LLVMValueRef kernel) {
    LLVMSetFunctionCallConv(kernel, LLVMCCallConv);
    LLVMGlobalClearMetadata(kernel);
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) add_attribute(job, kernel, i + 1, "noundef", 0);
    FOR_EACH_FUNCTION (function, job->module) drop_promises(function);
    visit_instructions(job, return_where_unreachable);
}

// Linked programs may have been compiled with different options. The strictest apply to the built-ins that they share.
static bool allows_relaxed_math(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!LLVMIsDeclaration(function) && !string_attribute(job, function, ATTRIBUTE_RELAXED_MATH)) return false;
    }
    return true;
}

static void spread_exact_divide(struct job *job, LLVMValueRef kernel) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (string_attribute(job, function, ATTRIBUTE_EXACT_DIVIDE))
            set_string_attribute(kernel, ATTRIBUTE_EXACT_DIVIDE, "");
    }
}

static void drop_noalias(LLVMValueRef holder, unsigned parameter_count) {
    for (unsigned i = 0; i < parameter_count; i++) remove_attribute(holder, i + 1, "noalias");
}

// `noalias` speaks of one thread: LLVM would carry a load past the point where another work-item's store takes effect.
static void settle_aliasing(struct job *job, struct lowered_kernel *kernel) {
    const struct kernel_description *description = kernel->description;
    struct call_graph graph = call_graph_create(job);
    const struct routine *routine = map_get(&graph.by_function, kernel->function);
    if (routine->effects & EFFECT_ORDERING || description->has_assembly) {
        FOR_EACH_FUNCTION (function, job->module) {
            if (!LLVMIsDeclaration(function)) drop_noalias(function, LLVMCountParams(function));
        }
        return;
    }
    kernel->allows_noalias = kernel->has_fixed_inputs;
    for (unsigned i = 0; i < description->argument_count; i++) {
        const struct argument_description *argument = &description->arguments[i];
        if (argument->kind == ARGUMENT_CONSTANT && !argument->may_write)
            add_attribute(job, kernel->function, i + 1, "noalias", 0);
    }
}

void lower_kernel(struct job *job, struct lowered_kernel *kernel) {
    kernel->has_fixed_inputs = is_known(&kernel->facts->strong, FACT_SEPARATE) && !kernel->description->has_assembly &&
                               has_plain_pointers(job);
    make_ordinary_function(job, kernel->function);
    spread_exact_divide(job, kernel->function);
    lower_images(job, kernel);
    lower_pointer_queries(job);
    guard_divisions(job);
    builtins_link(job, allows_relaxed_math(job));
    job_step_done(job, "builtins");

    settle_aliasing(job, kernel);
    fuse_multiply_adds(job);
    if (job->target->checks_bounds) check_bounds(job, kernel);
    lower_printf(job);
    kernel->sees_groups = lower_work_item_functions(job, kernel->facts);
    if (job->target->architecture != ARCHITECTURE_NVPTX) apply_strong_facts(job, kernel, kernel->function);
    kernel->is_recursive = choose_inlining(job, kernel->function);
    if (kernel->is_recursive) lower_recursion(job, kernel);
    inline_image_functions(job);
    job_step_done(job, "lowered");
}
