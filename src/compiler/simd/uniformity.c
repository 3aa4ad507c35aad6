// Finds the values that may differ between work-items which wait at the same barrier, and whether all items always
// reach the same one. This is divergence analysis (Coutinho, Sampaio, Pereira and Meira, "Divergence Analysis and
// Optimizations", 2011), with barriers as the points where items are known to meet again.
//
// Only the launch's own data counts as uniform memory. Kernels poll flags that other groups write, and two items may
// then read different values from one address.
#include "compiler/simd/simd.h"

struct analysis {
    struct simd_kernel *kernel;
    struct vector pending;   // varying values whose users have not been looked at
    struct node_set waiting; // the blocks from which a barrier can be reached
    struct node_set apart;   // those reached from the branch in hand
};

static void mark_varying(struct analysis *analysis, LLVMValueRef value) {
    if (map_get(&analysis->kernel->varying, value)) return;
    map_put(&analysis->kernel->varying, value, value);
    vector_push(analysis->kernel->job, &analysis->pending, value);
}

// Items that can reach no further barrier are of no more interest.
static void extend_frontier(struct analysis *analysis, struct vector *frontier, const struct node *from) {
    FOR_EACH_IN (struct node *, successor, from->successors) {
        if (!analysis->waiting.has[successor->index]) {
            analysis->kernel->items_may_part = true;
        } else if (!analysis->apart.has[successor->index]) {
            node_set_add(&analysis->apart, successor);
            vector_push(analysis->kernel->job, frontier, successor);
        }
    }
}

// Removes the earliest block that does not end in a barrier, if there is one.
static struct node *take_earliest(const struct analysis *analysis, struct vector *frontier) {
    struct node *earliest = NULL;
    size_t position = 0;
    for (size_t i = 0; i < frontier->count; i++) {
        struct node *node = frontier->items[i];
        if (analysis->kernel->at_barrier.has[node->index] || (earliest && earliest->index < node->index)) continue;
        earliest = node;
        position = i;
    }
    if (earliest) frontier->items[position] = frontier->items[--frontier->count];
    return earliest;
}

// Follows the items that part at a branch until all must be in one block, or all are at barriers. On the way they may
// take different edges into a block, or go round a loop different numbers of times.
static void follow_branch(struct analysis *analysis, const struct node *branch) {
    struct vector frontier = {0};
    node_set_clear(&analysis->apart);
    extend_frontier(analysis, &frontier, branch);
    if (frontier.count == 1) return;
    for (struct node *node; frontier.count > 1 && (node = take_earliest(analysis, &frontier));)
        extend_frontier(analysis, &frontier, node);
    if (frontier.count > 1) analysis->kernel->items_may_part = analysis->kernel->has_cohorts = true;

    FOR_EACH_IN (struct node *, node, analysis->apart.members)
        FOR_EACH_INSTRUCTION (instruction, node->block) {
            if (!LLVMIsAPHINode(instruction)) break;
            mark_varying(analysis, instruction);
        }
}

static void propagate(struct analysis *analysis, LLVMValueRef value) {
    FOR_EACH_USE (use, value) mark_varying(analysis, LLVMGetUser(use));
    if (!LLVMIsATerminatorInst(value)) return;
    const struct node *branch = node_of_instruction(analysis->kernel->graph, value);
    if (analysis->waiting.has[branch->index]) follow_branch(analysis, branch);
}

static bool follows_operands(LLVMValueRef instruction) {
    return is_pure(instruction) || LLVMIsAPHINode(instruction) || LLVMIsAFreezeInst(instruction) ||
           LLVMIsATerminatorInst(instruction);
}

void find_varying_values(struct simd_kernel *kernel) {
    kernel->varying = (struct map){kernel->job};
    if (!kernel->at_barrier.members.count) return;
    kernel->items_may_part = kernel->pause;
    struct graph *graph = kernel->graph;
    struct analysis analysis = {kernel, .waiting = node_set_create(graph), .apart = node_set_create(graph)};
    node_set_add_all(&analysis.waiting, &kernel->at_barrier.members);
    FOR_EACH_IN (struct node *, node, analysis.waiting.members)
        node_set_add_all(&analysis.waiting, &node->predecessors);

    for (unsigned i = PARAMETER_LOCAL_ID; i <= PARAMETER_ITEM; i++)
        mark_varying(&analysis, LLVMGetParam(kernel->item, i));
    FOR_EACH_IN (struct node *, node, graph->nodes)
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (!follows_operands(instruction)) mark_varying(&analysis, instruction);
    for (LLVMValueRef value; (value = vector_pop(&analysis.pending));) propagate(&analysis, value);
}
