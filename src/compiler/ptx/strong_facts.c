// Optimises a kernel under strong facts, so that it computes the same bits as without them.
//
// Folding a division gives the exact quotient, and running it an approximate one. So the kernel is first simplified
// without the facts, which folds what would be folded anyway. What is left has to run, whatever the facts reveal.
#include "compiler/edit.h"
#include "compiler/module.h"
#include "compiler/ptx/steps.h"

// All of O3 that finds constants. Loops of unknown length stay as they are.
static const char SIMPLIFY[] =
    "thinlto-pre-link<O3>,function(instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-unroll<O3;no-runtime;no-partial;upperbound>,sroa,instcombine<no-verify-fixpoint>,simplifycfg)";

// This is what removes a test of the global id against the size of the problem.
static void limit_group_ids(struct job *job, const struct launch_facts *facts) {
    for (unsigned d = 0; d < 3; d++) {
        uint64_t size = facts->strong.values[FACT_GLOBAL_SIZE + d];
        LLVMValueRef id = LLVMGetNamedFunction(job->module, job_format(job, SPECIAL_REGISTER "ctaid.%c", "xyz"[d]));
        if (!size || !id) continue;
        FOR_EACH_USE (use, id) set_result_limit(job, LLVMGetUser(use), divide_up(size, facts->local_size[d]));
    }
}

void ptx_optimize_with_strong_facts(struct job *job, const struct lowered_kernel *kernel, LLVMValueRef entry) {
    job_run_passes(job, SIMPLIFY);
    if (!string_attribute(job, entry, ATTRIBUTE_EXACT_DIVIDE)) ptx_relax_division(job);
    ptx_shield_approximations(job);
    apply_strong_facts(job, kernel, entry);
    limit_group_ids(job, kernel->facts);
    if (kernel->facts->strong.tactic == TACTIC_MERGE) ptx_merge_groups(job, entry, kernel->facts);
    job_step_done(job, "facts");

    job_run_passes(job, PTX_PASSES);
    if (kernel->facts->strong.tactic == TACTIC_UNROLL) ptx_unroll_further(job, entry);
    ptx_resolve_shields(job, entry);
    ptx_expose_offsets(job, entry);
}
