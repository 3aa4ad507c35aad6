// The GPU's pipeline: one lowered work-item to PTX.
#include "compiler/edit.h"
#include "compiler/ir/cost.h"
#include "compiler/ir/pin.h"
#include "compiler/module.h"
#include "compiler/ptx/steps.h"

// What a call may put on the stack beyond its private variables: every register that a thread has.
enum { SAVED_REGISTERS_SIZE = 1024 };

static void retarget(struct job *job) {
    char *triple = LLVMGetTargetMachineTriple(job_machine(job));
    LLVMSetTarget(job->module, triple);
    LLVMDisposeMessage(triple);
}

// Nothing changes such a buffer while the kernel runs, so the back end may read it with ld.global.nc. Saying so only
// after optimising keeps LLVM from moving loads across barriers.
static void mark_unchanging_buffers(struct job *job, LLVMValueRef entry, const struct lowered_kernel *kernel) {
    const struct kernel_description *description = kernel->description;
    for (unsigned i = 0; i < description->argument_count; i++) {
        const struct argument_description *argument = &description->arguments[i];
        bool is_restricted = argument->kind == ARGUMENT_GLOBAL &&
                             (kernel->has_fixed_inputs || argument->type_qualifier & CL_KERNEL_ARG_TYPE_RESTRICT);
        if (argument->may_write || argument->type_qualifier & CL_KERNEL_ARG_TYPE_VOLATILE) continue;
        if (!is_restricted && argument->kind != ARGUMENT_CONSTANT) continue;
        add_attribute(job, entry, i + 1, "noalias", 0);
        if (!get_attribute(entry, i + 1, "readnone")) add_attribute(job, entry, i + 1, "readonly", 0);
    }
}

static size_t private_size(struct job *job, LLVMValueRef function) {
    size_t size = 0;
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
        if (LLVMIsAAllocaInst(instruction)) size += size_of_type(job, LLVMGetAllocatedType(instruction));
    }
    return size;
}

// The depth check lets one more frame in, and that may call each function that is not recursive.
static void measure(struct job *job, const struct lowered_kernel *kernel, LLVMValueRef entry,
                    struct kernel_code *code) {
    size_t frames = 0;
    FOR_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function)) continue;
        size_t size = private_size(job, function);
        code->private_size += size;
        if (function != entry) frames += size + SAVED_REGISTERS_SIZE;
    }
    if (kernel->is_recursive) code->stack_size = job->target->stack_size + frames;
}

// From compute capability 9.0 on, a kernel that waits for its predecessor by itself can be launched while that one
// winds down, which makes launching cheaper. Without such a launch the instruction does nothing.
static bool wait_for_predecessor(struct job *job, LLVMValueRef entry) {
    if (job->target->compute_capability < 90 || job->target->cuda_version < 11080) return false;
    build_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(entry)));
    build_intrinsic(job, "llvm.nvvm.griddepcontrol.wait", NULL, NULL, 0);
    return true;
}

void ptx_generate(struct job *job, const struct lowered_kernel *kernel, struct kernel_code *code) {
    retarget(job);
    pin_exchanges(job);
    job_run_passes(job, "always-inline,globaldce");
    LLVMValueRef entry = ptx_create_entry(job, kernel, code);
    ptx_replace_placeholders(job);
    job_step_done(job, "entry");

    if (kernel->facts->strong.known)
        ptx_optimize_with_strong_facts(job, kernel, entry);
    else
        job_run_passes(job, PTX_PASSES);
    ptx_replace_exchanges(job, entry, kernel->facts);
    if (ptx_expand_copies(job)) job_run_passes(job, "function(loop-unroll<O2;no-runtime>,instsimplify,simplifycfg)");
    if (!string_attribute(job, entry, ATTRIBUTE_EXACT_DIVIDE)) ptx_relax_division(job);
    mark_unchanging_buffers(job, entry, kernel);
    bool waits = !kernel->is_exported && wait_for_predecessor(job, entry);
    job_step_done(job, "optimized");

    measure(job, kernel, entry, code);
    code->cost = bound_cost(job, entry);
    code->image = job->keeps_ir ? job_emit(job) : ptx_emit(job);
    // A load of memory that is said never to change may be moved above the wait.
    code->may_start_early = waits && !kernel->description->has_assembly && !strstr(code->image.data, "ld.global.nc");
}
