// Unrolls small loops beyond what suits most kernels. With few warps, that is what keeps enough loads in flight.
#include "compiler/edit.h"
#include "compiler/ptx/steps.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_COPIES = 4, MOST_INSTRUCTIONS = 640 };

// O3 has made most small loops one block.
static bool is_loop(LLVMBasicBlockRef block) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
        if (LLVMGetSuccessor(last, i) == block) return true;
    return false;
}

// A loop's metadata has itself as its first operand.
static void request_copies(struct job *job, LLVMValueRef branch, unsigned count) {
    static const char NAME[] = "llvm.loop.unroll.count";
    LLVMMetadataRef request[] = {LLVMMDStringInContext2(job->context, NAME, strlen(NAME)),
                                 LLVMValueAsMetadata(integer(job, 32, count))};
    LLVMMetadataRef itself = LLVMTemporaryMDNode(job->context, NULL, 0);
    LLVMMetadataRef operands[] = {itself, LLVMMDNodeInContext2(job->context, request, COUNT_OF(request))};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(job->context, operands, COUNT_OF(operands));
    LLVMMetadataReplaceAllUsesWith(itself, loop);
    LLVMSetMetadata(branch, metadata_kind(job, "llvm.loop"), LLVMMetadataAsValue(job->context, loop));
}

void ptx_unroll_further(struct job *job, LLVMValueRef entry) {
    FOR_EACH_BLOCK (block, entry) {
        if (!is_loop(block)) continue;
        unsigned size = 0, count = MOST_COPIES;
        FOR_EACH_INSTRUCTION (instruction, block) size++;
        while (count * size > MOST_INSTRUCTIONS) count /= 2;
        if (count > 1) request_copies(job, LLVMGetBasicBlockTerminator(block), count);
    }
    job_run_function_passes(job, entry,
                            "loop-unroll<O2;no-partial;no-runtime>,infer-alignment,instcombine<no-verify-fixpoint>,"
                            "simplifycfg");
}
