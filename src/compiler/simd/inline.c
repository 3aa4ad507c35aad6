// Inlines what lowering has chosen into the work-item, and with it every function that has large private arrays, since
// only the item's own arrays can be moved off the stack.
#include "compiler/calls.h"
#include "compiler/simd/simd.h"

enum { LARGE_FRAME = 2048, MAX_INSTRUCTIONS = 4000000 };

static void mark_inlined(struct job *job, LLVMValueRef function) {
    remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    add_attribute(job, function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

static size_t measure_arrays(struct job *job, LLVMValueRef function) {
    size_t size = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAAllocaInst(instruction)) size += alloca_size(job, instruction);
    return size;
}

// Callees come first, and one that is inlined hands its arrays on to the caller.
static void mark_large_frames(struct job *job) {
    struct call_graph graph = call_graph_create(job);
    FOR_EACH_IN (struct routine *, routine, graph.routines) {
        bool is_large = measure_arrays(job, routine->function) > LARGE_FRAME;
        FOR_EACH_IN (struct routine *, callee, routine->callees) {
            if (!get_attribute(callee->function, LLVMAttributeFunctionIndex, "alwaysinline")) continue;
            is_large = true;
            routine->size += callee->size;
        }
        if (routine->size > MAX_INSTRUCTIONS)
            job_fail(job, NULL, "the kernel is too large: over %d instructions once inlined", MAX_INSTRUCTIONS);
        if (is_large && routine->caller_count && !routine->is_recursive) mark_inlined(job, routine->function);
    }
}

void inline_functions(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    mark_inlined(job, kernel->lowered->function);
    job_run_passes(job, "globaldce,function(sroa,early-cse,simplifycfg),always-inline,globaldce");
    mark_large_frames(job);
    job_run_passes(job, "always-inline,globaldce");
}
