// An ordered tree of nodes that lie within their owner's structs, so that it allocates nothing.
#pragma once

#include "base/common.h"

// Those with equal keys are in the order of their insertion.
struct tree_node {
    struct tree_node *left, *right;
    uintptr_t key;
    uint64_t serial;
};

// An empty one is all zeros, but for its function.
struct tree {
    struct tree_node *root;
    // Brings up to date what the owner records of a whole subtree, from the node and its children. It may be null.
    void (*summarise)(struct tree_node *node);
    uint64_t insertions;
};

void tree_insert(struct tree *tree, struct tree_node *node, uintptr_t key);
void tree_remove(struct tree *tree, struct tree_node *node);

// The last node whose key is at most this, and the first whose key is greater. Null if there is none.
struct tree_node *tree_up_to(const struct tree *tree, uintptr_t key);
struct tree_node *tree_after(const struct tree *tree, uintptr_t key);
