// The CPU's pipeline: from the code of one work-item to an object that runs whole work-groups. docs/cpu-compiler.md
// describes it.
#include "compiler/simd/simd.h"

#include <stdlib.h>

#define COMBINE "instcombine<no-verify-fixpoint>"

// Neither pipeline vectorises, or unrolls a loop in part unless a pragma asks.
static const char ITEM_PASSES[] =
    "cgscc(function(sroa,early-cse<memssa>," COMBINE ",simplifycfg,correlated-propagation,reassociate,"
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),simplifycfg," COMBINE ","
    "loop(indvars,loop-deletion,loop-unroll-full),sroa,loop-unroll<O2;no-partial;no-runtime;no-peeling>,sroa,"
    "gvn,sccp," COMBINE ",memcpyopt,dse,adce,simplifycfg),function-attrs),globaldce";

static const char GROUP_PASSES[] =
    "function(mem2reg),always-inline,globaldce,function(sroa,early-cse<memssa>," COMBINE ",simplifycfg,reassociate,"
    "loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-deletion),gvn,vector-combine,infer-alignment," COMBINE ","
    "loop-mssa(licm),adce,simplifycfg)";

// A kernel may have the name of a routine that its own code calls, so the symbol gets one that C cannot spell.
static void qualify_entry(struct job *job, struct kernel_code *code) {
    char *entry = job_require(job, strdup(job_format(job, "kernel.%s", code->entry)));
    free(code->entry);
    code->entry = entry;
}

void simd_generate(struct job *job, const struct lowered_kernel *lowered, struct kernel_code *code) {
    struct simd_kernel kernel = {job, lowered};
    retarget_module(job);
    wrap_item(&kernel);
    inline_functions(&kernel);
    bind_placeholders(&kernel);
    job_step_done(job, "item");

    job_run_passes(job, ITEM_PASSES);
    lower_atomics(job);
    code->cost = bound_cost(job, kernel.item);
    job_step_done(job, "scalar");

    place_local_variables(&kernel);
    isolate_barriers(&kernel);
    place_private_arrays(&kernel);
    job_step_done(job, "placed");

    find_varying_values(&kernel);
    plan_crossings(&kernel);
    cut_regions(&kernel);
    job_step_done(job, "regions");

    qualify_entry(job, code);
    build_driver(&kernel, code);
    job_step_done(job, "driver");

    job_run_passes(job, GROUP_PASSES);
    job_step_done(job, "group");

    code->frame_size = emit_object(job, &code->image);
    if (lowered->is_recursive) code->frame_size += 2 * job->target->stack_size;
    code->private_size = kernel.private_size;
}
