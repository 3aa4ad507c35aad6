// The tactics: two ways to give a thread more loads that can be in flight at once.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

#include <llvm-c/DebugInfo.h>

// ---- Further unrolling ----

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

// A kernel with few warps needs more copies than suit most.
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

// ---- Several work-groups to a block ----

static void return_to(struct job *job, LLVMValueRef entry, LLVMBasicBlockRef target) {
    FOR_EACH_BLOCK (block, entry) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (!last || !LLVMIsAReturnInst(last)) continue;
        build_before(job, last);
        LLVMBuildBr(job->builder, target);
        LLVMInstructionEraseFromParent(last);
    }
}

// The builder stands after the turn's phi.
static void renumber_groups(struct job *job, LLVMValueRef turn, uint64_t blocks, LLVMValueRef turns) {
    static const char NAME[] = SPECIAL_REGISTER "ctaid.x";
    LLVMValueRef block = build_intrinsic(job, NAME, NULL, NULL, 0);
    set_result_limit(job, block, blocks);
    LLVMValueRef first = LLVMBuildNUWMul(job->builder, block, turns, "");
    LLVMValueRef group = LLVMBuildNUWAdd(job->builder, first, turn, "");
    FOR_EACH_USE (use, called_function(block))
        if (LLVMGetUser(use) != block) replace_instruction(LLVMGetUser(use), group);
}

// A block whose threads each move a few bytes lives little longer than it takes to start.
void ptx_merge_groups(struct job *job, LLVMValueRef entry, const struct launch_facts *facts) {
    LLVMBuilderRef builder = job->builder;
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(entry), preamble = separate_allocas(job, entry);
    LLVMBasicBlockRef latch = LLVMAppendBasicBlockInContext(job->context, entry, "");
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(job->context, entry, "");
    return_to(job, entry, latch);
    build_before(job, LLVMGetFirstInstruction(body));
    LLVMValueRef turn = LLVMBuildPhi(builder, integer_type(job, 32), "");
    uint64_t groups = facts->strong.values[FACT_GLOBAL_SIZE] / facts->local_size[0];
    LLVMValueRef turns = integer(job, 32, merged_groups(groups));
    renumber_groups(job, turn, groups / merged_groups(groups), turns);

    LLVMPositionBuilderAtEnd(builder, latch);
    LLVMValueRef next = LLVMBuildNUWAdd(builder, turn, integer(job, 32, 1), "");
    LLVMValueRef goes_on = LLVMBuildICmp(builder, LLVMIntULT, next, turns, "");
    LLVMBuildCondBr(builder, goes_on, body, end);
    LLVMAddIncoming(turn, (LLVMValueRef[]){integer(job, 32, 0), next}, (LLVMBasicBlockRef[]){preamble, latch}, 2);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
}
