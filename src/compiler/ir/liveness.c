// Liveness of one SSA value, by walking from its uses up to its definition (Brandner, Boissinot, Darte, Dupont de
// Dinechin and Rastello, "Computing Liveness Sets for SSA-Form Programs", 2011). It costs the size of the answer.
#include "compiler/ir/liveness.h"

#include "compiler/llvm/core.h"

static void need_in(struct node_set *live, struct node *node, const struct node *definition) {
    if (node && node != definition) node_set_add(live, node);
}

void find_live_blocks(const struct graph *graph, LLVMValueRef instruction, struct node_set *live) {
    const struct node *definition = node_of_instruction(graph, instruction);
    node_set_clear(live);
    FOR_EACH_USE (use, instruction) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user)) {
            need_in(live, node_of_instruction(graph, user), definition);
            continue;
        }
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                need_in(live, node_of_block(graph, LLVMGetIncomingBlock(user, i)), definition);
    }
    FOR_EACH_IN (struct node *, node, live->members)
        FOR_EACH_IN (struct node *, predecessor, node->predecessors) need_in(live, predecessor, definition);
}
