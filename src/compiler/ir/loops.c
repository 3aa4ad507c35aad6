// Finds natural loops, innermost first, by walking backwards from each back edge to its header (Tarjan, "Testing Flow
// Graph Reducibility", 1974).
#include "compiler/ir/loops.h"

static struct loop *outermost(struct loop *loop) {
    while (loop->parent) loop = loop->parent;
    return loop;
}

static struct loop *add_loop(struct job *job, struct loop_tree *tree, struct node *header) {
    struct loop *loop = job_allocate(job, 1, sizeof *loop);
    loop->header = header;
    return tree->of_node[header->index] = loop;
}

// Gives the loop a block, or the whole of a loop found earlier. Returns the block at which that is entered, or null if
// the loop had it already.
static struct node *absorb(struct loop_tree *tree, struct loop *loop, struct node *node) {
    if (!tree->of_node[node->index]) {
        tree->of_node[node->index] = loop;
        return node;
    }
    struct loop *inner = outermost(tree->of_node[node->index]);
    if (inner == loop) return NULL;
    inner->parent = loop;
    return inner->header;
}

// Returns false if a back edge can be reached without passing the header.
static bool find_loop_at(struct job *job, struct loop_tree *tree, struct node *header) {
    struct vector pending = {0};
    FOR_EACH_IN (struct node *, from, header->predecessors)
        if (from->index >= header->index) vector_push(job, &pending, from);
    if (!pending.count) return true;

    struct loop *loop = add_loop(job, tree, header);
    for (struct node *node; (node = vector_pop(&pending));) {
        if (node->index < header->index) return false;
        if (!(node = absorb(tree, loop, node))) continue;
        FOR_EACH_IN (struct node *, from, node->predecessors) vector_push(job, &pending, from);
    }
    return true;
}

bool loop_contains(const struct loop_tree *tree, const struct loop *loop, const struct node *node) {
    const struct loop *around = tree->of_node[node->index];
    while (around && around != loop) around = around->parent;
    return around;
}

static void list_node(struct job *job, struct loop_tree *tree, struct node *node) {
    struct loop *loop = tree->of_node[node->index];
    vector_push(job, &loop->nodes, node);
    if (loop->header == node && loop->parent) vector_push(job, &loop->parent->nodes, node);
    FOR_EACH_IN (struct node *, to, node->successors)
        for (struct loop *left = loop; !loop_contains(tree, left, to); left = left->parent)
            if (!vector_has(&left->exits, to)) vector_push(job, &left->exits, to);
}

struct loop_tree find_loops(const struct graph *graph) {
    struct job *job = graph->job;
    struct loop_tree tree = {.of_node = job_allocate(job, graph->nodes.count, sizeof *tree.of_node)};
    for (size_t i = graph->nodes.count; i-- > 0;)
        if (!find_loop_at(job, &tree, graph->nodes.items[i])) return tree;
    tree.root = add_loop(job, &tree, graph->nodes.items[0]);
    FOR_EACH_IN (struct node *, node, graph->nodes) absorb(&tree, tree.root, node);
    FOR_EACH_IN (struct node *, node, graph->nodes) list_node(job, &tree, node);
    return tree;
}
