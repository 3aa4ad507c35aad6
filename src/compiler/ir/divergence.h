// Divergence analysis: which values may differ between work-items, and which blocks only some of them may reach.
#pragma once

#include "compiler/ir/graph.h"

struct divergence {
    // The question
    const struct graph *graph; // items go no further than a node that has no successors in it
    const void *data;          // for the two functions
    // Whether an instruction or parameter differs whatever its operands are.
    bool (*is_source)(const void *data, LLVMValueRef value);
    // Whether an instruction agrees although that operand differs. It may be null.
    bool (*masks_operand)(const void *data, LLVMValueRef instruction, LLVMValueRef operand);
    bool ignores_branches; // the sources include each phi that control flow can make differ
    bool ignores_undef;    // a phi that joins it with one other value agrees

    // The answer
    struct map varying; // has a key for each value that may differ, and each branch on such a value
    // Unless it ignores branches, these two by the nodes' indices
    struct node **post_dominators;
    LLVMValueRef *causes; // a branch at which the items part before the block, or null
};

void find_divergence(struct divergence *divergence);
