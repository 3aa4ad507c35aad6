// A function's control-flow graph. It describes the function as it was: after a change, build another.
#pragma once

#include "compiler/ir/map.h"
#include "compiler/ir/vector.h"

struct node {
    LLVMBasicBlockRef block;
    size_t index;                           // in reverse post-order, so a block follows those that dominate it
    struct vector successors, predecessors; // of nodes, with an item for each edge
};

struct graph {
    struct job *job;
    struct vector nodes; // the blocks that can be reached, by index
    struct map by_block;
};

struct graph *graph_create(struct job *job, LLVMValueRef function);

// Null for a block that cannot be reached.
struct node *node_of_block(const struct graph *graph, LLVMBasicBlockRef block);
struct node *node_of_instruction(const struct graph *graph, LLVMValueRef instruction);

static inline LLVMValueRef terminator_of(const struct node *node) { return LLVMGetBasicBlockTerminator(node->block); }

bool graph_has_cycle(const struct graph *graph);

// The immediate dominator of each node, by index; null for the entry. No cycle may have several entries.
struct node **find_dominators(const struct graph *graph);

// The immediate post-dominator of each node, by index: null if its paths meet only at the function's end. An endless
// loop counts as ending at its last block. Cycles may have several entries.
struct node **find_post_dominators(const struct graph *graph);

// A set of nodes that takes no longer to empty than it took to fill. Visiting `members` while adding their neighbours
// is a search of the graph.
struct node_set {
    struct job *job;
    struct vector members;
    bool *has; // by index
};

struct node_set node_set_create(const struct graph *graph);
void node_set_add(struct node_set *set, struct node *node);
void node_set_add_all(struct node_set *set, const struct vector *nodes);
void node_set_clear(struct node_set *set);

// Puts the members in reverse post-order.
void node_set_sort(struct node_set *set);

// Replaces the content of `live` with the blocks at whose start the instruction's value may still be needed. A phi
// needs its operand at the end of the incoming block.
void find_live_blocks(const struct graph *graph, LLVMValueRef instruction, struct node_set *live);

// Moves the instructions up to and including `last` into a new block, which takes over the predecessors of the old one
// and jumps to it.
void split_block_after(struct job *job, LLVMValueRef last);
