// Copies blocks into another function.
#pragma once

#include "compiler/ir/graph.h"

struct cloner {
    struct job *job;
    LLVMValueRef function; // that receives the copies
    struct map copies;     // of blocks and instructions
    // Gives what stands for an operand that is an instruction or a parameter, which is often its copy. It may build
    // instructions with the job's builder, which is where the operand is needed.
    LLVMValueRef (*translate)(struct cloner *cloner, LLVMValueRef operand);
};

// The nodes are in reverse post-order. The copies of those in `exits` are left without a terminator; the others jump
// only among the nodes. Phis lose the edges that were not copied.
void clone_blocks(struct cloner *cloner, const struct vector *nodes, const struct node_set *exits);
