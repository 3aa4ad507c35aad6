// A treap, as in Seidel and Aragon, "Randomized search trees" (1996). Its depth is logarithmic in any order of keys.
#include "base/tree.h"

// The serial number, scrambled.
static uint64_t priority(const struct tree_node *node) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = node->serial * golden_ratio;
    return (bits ^ bits >> 32) * golden_ratio;
}

static bool precedes(const struct tree_node *a, const struct tree_node *b) {
    return a->key != b->key ? a->key < b->key : a->serial < b->serial;
}

static struct tree_node *summarised(const struct tree *tree, struct tree_node *node) {
    if (tree->summarise) tree->summarise(node);
    return node;
}

// Divides a subtree into the nodes that precede the pivot and the others.
static void split(const struct tree *tree, struct tree_node *root, const struct tree_node *pivot,
                  struct tree_node **before, struct tree_node **after) {
    if (!root) {
        *before = *after = NULL;
    } else if (precedes(root, pivot)) {
        split(tree, root->right, pivot, &root->right, after);
        *before = summarised(tree, root);
    } else {
        split(tree, root->left, pivot, before, &root->left);
        *after = summarised(tree, root);
    }
}

static struct tree_node *join(const struct tree *tree, struct tree_node *before, struct tree_node *after) {
    if (!before || !after) return before ?: after;
    if (priority(before) > priority(after)) {
        before->right = join(tree, before->right, after);
        return summarised(tree, before);
    }
    after->left = join(tree, before, after->left);
    return summarised(tree, after);
}

static struct tree_node *with(const struct tree *tree, struct tree_node *root, struct tree_node *node) {
    if (!root || priority(node) > priority(root)) {
        split(tree, root, node, &node->left, &node->right);
        return summarised(tree, node);
    }
    struct tree_node **child = precedes(node, root) ? &root->left : &root->right;
    *child = with(tree, *child, node);
    return summarised(tree, root);
}

static struct tree_node *without(const struct tree *tree, struct tree_node *root, const struct tree_node *node) {
    if (root == node) return join(tree, root->left, root->right);
    struct tree_node **child = precedes(node, root) ? &root->left : &root->right;
    *child = without(tree, *child, node);
    return summarised(tree, root);
}

void tree_insert(struct tree *tree, struct tree_node *node, uintptr_t key) {
    *node = (struct tree_node){.key = key, .serial = ++tree->insertions};
    tree->root = with(tree, tree->root, node);
}

void tree_remove(struct tree *tree, struct tree_node *node) { tree->root = without(tree, tree->root, node); }

struct tree_node *tree_up_to(const struct tree *tree, uintptr_t key) {
    struct tree_node *found = NULL;
    for (struct tree_node *node = tree->root; node; node = node->key <= key ? node->right : node->left)
        if (node->key <= key) found = node;
    return found;
}

struct tree_node *tree_after(const struct tree *tree, uintptr_t key) {
    struct tree_node *found = NULL;
    for (struct tree_node *node = tree->root; node; node = node->key <= key ? node->right : node->left)
        if (node->key > key) found = node;
    return found;
}
