// Decides, bottom-up over the call graph, which functions to inline into the work-item, and inlines them.
//
// Nearly all are. The exceptions keep the code from growing exponentially with the depth of calls: a large function
// that is called from many places stays a call.
#include "compiler/simd/simd.h"

enum {
    SMALL_FUNCTION = 150, // instructions that may be copied to every call
    GROWTH_BUDGET = 6000, // instructions that the copies of a larger function may add
    LARGE_FRAME = 2048,   // bytes of private arrays: only those of the item itself can be moved off the stack
    MAX_INSTRUCTIONS = 4000000,
};

// Of a function, once its callees are inlined.
struct summary {
    size_t instructions, frame;
    bool is_open; // the search is inside it
    bool is_recursive, is_inlined;
};

static size_t count_uses(LLVMValueRef function) {
    size_t count = 0;
    FOR_EACH_USE (use, function) count++;
    return count;
}

static bool should_inline(LLVMValueRef function, const struct summary *summary) {
    if (summary->is_recursive) return false;
    size_t calls = count_uses(function);
    if (calls <= 1 || summary->frame > LARGE_FRAME || has_attribute(function, "alwaysinline")) return true;
    if (has_attribute(function, "noinline")) return false;
    return summary->instructions <= SMALL_FUNCTION || summary->instructions * (calls - 1) <= GROWTH_BUDGET;
}

static void mark(LLVMValueRef function) {
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("optnone"));
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("noinline"));
    set_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

static const struct summary *summarise(struct map *summaries, LLVMValueRef function);

static void add_instruction(struct map *summaries, struct summary *summary, LLVMValueRef instruction) {
    summary->instructions++;
    if (LLVMIsAAllocaInst(instruction)) summary->frame += alloca_size(summaries->job, instruction);
    LLVMValueRef callee = called_function(instruction);
    if (!callee || LLVMIsDeclaration(callee)) return;
    const struct summary *inner = summarise(summaries, callee);
    if (!inner->is_inlined) return;
    summary->instructions += inner->instructions;
    summary->frame = max_size(summary->frame, inner->frame);
}

static const struct summary *summarise(struct map *summaries, LLVMValueRef function) {
    struct summary *summary = map_get(summaries, function);
    if (summary) {
        summary->is_recursive |= summary->is_open;
        return summary;
    }
    summary = job_allocate(summaries->job, 1, sizeof *summary);
    map_put(summaries, function, summary);
    summary->is_open = true;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block) add_instruction(summaries, summary, instruction);
    summary->is_open = false;
    if (summary->instructions > MAX_INSTRUCTIONS)
        job_fail(summaries->job, NULL, "the kernel has more than %d instructions once inlined", MAX_INSTRUCTIONS);
    summary->is_inlined = should_inline(function, summary);
    if (summary->is_inlined) mark(function);
    return summary;
}

void inline_functions(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    job_run_passes(job, "globaldce,function(sroa,early-cse,simplifycfg)");
    struct map summaries = {job};
    summarise(&summaries, kernel->item);
    job_run_passes(job, "always-inline,globaldce");
}
