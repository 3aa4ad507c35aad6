// The natural loops of a control-flow graph, as a tree.
#pragma once

#include "compiler/ir/graph.h"

struct loop {
    struct node *header;
    struct loop *parent;
    struct vector nodes; // its own blocks and the headers of its children, in reverse post-order
    struct vector exits; // the blocks outside it that it or its children jump to, each once
};

struct loop_tree {
    struct loop *root;     // the whole function, with the entry as its header
    struct loop **of_node; // the innermost loop, by index
};

// The root is null if a cycle has several entries.
struct loop_tree find_loops(const struct graph *graph);

bool loop_contains(const struct loop_tree *tree, const struct loop *loop, const struct node *node);
