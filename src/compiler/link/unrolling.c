// LLVM would make as many copies of a loop's body as it is asked for. The count is only a hint.
#include "compiler/link/unrolling.h"

#include "compiler/llvm/edit.h"

enum { MOST_COPIES = 1024 };

static void limit_loop(struct job *job, LLVMValueRef branch) {
    if (!LLVMIsATerminatorInst(branch)) return;
    LLVMValueRef loop = LLVMGetMetadata(branch, metadata_kind(job, "llvm.loop"));
    for (int i = 1; loop && i < LLVMGetNumOperands(loop); i++) {
        LLVMValueRef hint = LLVMGetOperand(loop, i);
        if (!hint || !LLVMIsAMDNode(hint) || LLVMGetNumOperands(hint) != 2) continue;
        LLVMValueRef name = LLVMGetOperand(hint, 0), count = LLVMGetOperand(hint, 1);
        if (!name || strcmp(LLVMGetMDString(name, &(unsigned){0}) ?: "", "llvm.loop.unroll.count") != 0) continue;
        if (!LLVMIsAConstantInt(count) || LLVMConstIntGetZExtValue(count) <= MOST_COPIES) continue;
        LLVMMetadataRef fewer[] = {LLVMValueAsMetadata(name),
                                   LLVMValueAsMetadata(LLVMConstInt(LLVMTypeOf(count), MOST_COPIES, false))};
        LLVMReplaceMDNodeOperandWith(loop, (unsigned)i, LLVMMDNodeInContext2(job->context, fewer, 2));
    }
}

void limit_unrolling(struct job *job) { visit_instructions(job, limit_loop); }
