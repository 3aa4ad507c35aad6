// Creates the blocks, then their instructions, which in reverse post-order follow their operands, and last the
// incoming values of phis, which need not.
#include "compiler/ir/clone.h"

#include "compiler/llvm/core.h"

#include <llvm-c/DebugInfo.h>

static LLVMValueRef translate(struct cloner *cloner, LLVMValueRef operand) {
    if (LLVMValueIsBasicBlock(operand))
        return LLVMBasicBlockAsValue(map_get(&cloner->copies, LLVMValueAsBasicBlock(operand)));
    return LLVMIsAInstruction(operand) || LLVMIsAArgument(operand) ? cloner->translate(cloner, operand) : operand;
}

static LLVMValueRef clone_instruction(struct cloner *cloner, LLVMValueRef instruction) {
    LLVMBuilderRef builder = cloner->job->builder;
    if (LLVMIsAPHINode(instruction)) return LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, translate(cloner, LLVMGetOperand(copy, i)));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

static void fill_block(struct cloner *cloner, const struct node *node, bool is_exit) {
    LLVMPositionBuilderAtEnd(cloner->job->builder, map_get(&cloner->copies, node->block));
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        if (is_exit && LLVMIsATerminatorInst(instruction)) return;
        map_put(&cloner->copies, instruction, clone_instruction(cloner, instruction));
    }
}

static void fill_phi(struct cloner *cloner, LLVMValueRef phi) {
    struct map values = {cloner->job}; // the edges from one block must bring the very same value
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = map_get(&cloner->copies, LLVMGetIncomingBlock(phi, i));
        if (!from || !LLVMGetBasicBlockTerminator(from)) continue;
        LLVMValueRef value = map_get(&values, from);
        if (!value) {
            LLVMPositionBuilderBefore(cloner->job->builder, LLVMGetBasicBlockTerminator(from));
            value = translate(cloner, LLVMGetIncomingValue(phi, i));
            map_put(&values, from, value);
        }
        LLVMAddIncoming(map_get(&cloner->copies, phi), &value, &from, 1);
    }
}

void clone_blocks(struct cloner *cloner, const struct vector *nodes, const struct node_set *exits) {
    LLVMContextRef context = cloner->job->context;
    FOR_EACH_IN (struct node *, node, *nodes)
        map_put(&cloner->copies, node->block, LLVMAppendBasicBlockInContext(context, cloner->function, ""));
    FOR_EACH_IN (struct node *, node, *nodes) fill_block(cloner, node, exits->has[node->index]);
    FOR_EACH_IN (struct node *, node, *nodes)
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (LLVMIsAPHINode(instruction)) fill_phi(cloner, instruction);
}
