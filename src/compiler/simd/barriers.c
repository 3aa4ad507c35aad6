// Gives the work-item the form that the cut needs, and numbers its barriers: the allocas have the first block to
// themselves, each barrier is an edge between two blocks, and memory carries no promise that cutting would break.
#include "compiler/ir/divergence.h"
#include "compiler/simd/simd.h"

static bool reads_launch(const struct simd_kernel *kernel, LLVMValueRef load) {
    LLVMValueRef base = LLVMGetOperand(load, 0);
    while (LLVMIsAGetElementPtrInst(base)) base = LLVMGetOperand(base, 0);
    return base == LLVMGetParam(kernel->item, PARAMETER_ARGUMENTS) ||
           base == LLVMGetParam(kernel->item, PARAMETER_INFO);
}

// Local memory may change its type at a barrier, and a private array may leave the stack.
static void normalise(struct simd_kernel *kernel, LLVMValueRef instruction) {
    struct job *job = kernel->job;
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(job->context, "tbaa", strlen("tbaa")), NULL);
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(job->context, "tbaa.struct", strlen("tbaa.struct")), NULL);
    if (LLVMIsALoadInst(instruction) && reads_launch(kernel, instruction)) {
        mark_invariant(job, instruction);
    } else if (calls(instruction, "llvm.lifetime.")) {
        LLVMInstructionEraseFromParent(instruction);
    } else if (LLVMIsAUnreachableInst(instruction)) {
        build_before(job, instruction);
        LLVMBuildRetVoid(job->builder);
        LLVMInstructionEraseFromParent(instruction);
    }
}

static void add_barrier(struct simd_kernel *kernel, const struct node *before) {
    struct barrier *barrier = job_allocate(kernel->job, 1, sizeof *barrier);
    *barrier = (struct barrier){.number = kernel->barriers.count, .resume = before->successors.items[0]};
    vector_push(kernel->job, &kernel->barriers, barrier);
    map_put(&kernel->barrier_of, barrier->resume, barrier);
}

static void number_barriers(struct simd_kernel *kernel) {
    kernel->at_barrier = node_set_create(kernel->graph);
    kernel->barrier_of = (struct map){kernel->job};
    add_barrier(kernel, kernel->graph->nodes.items[0]);
    FOR_EACH_IN (struct node *, node, kernel->graph->nodes) {
        LLVMValueRef last = LLVMGetPreviousInstruction(terminator_of(node));
        if (!last || !calls(last, PLACEHOLDER_BARRIER)) continue;
        node_set_add(&kernel->at_barrier, node);
        add_barrier(kernel, node);
        if (calls(last, PLACEHOLDER_PAUSE)) kernel->pause = kernel->barriers.items[kernel->barriers.count - 1];
        LLVMInstructionEraseFromParent(last);
    }
}

void isolate_barriers(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    separate_allocas(job, kernel->item);
    FOR_EACH_BLOCK (block, kernel->item) {
        FOR_EACH_INSTRUCTION (instruction, block) normalise(kernel, instruction);
        FOR_EACH_INSTRUCTION (instruction, block)
            if (calls(instruction, PLACEHOLDER_BARRIER)) split_block_after(job, instruction);
    }
    kernel->graph = graph_create(job, kernel->item);
    number_barriers(kernel);
}

// ---- What differs between the items at a barrier, and whether all items always reach the same one ----

// Only the launch's own data counts as uniform memory. Kernels poll flags that other groups write, and two items may
// then read different values from one address.
static bool is_source(const void *data, LLVMValueRef value) {
    (void)data;
    if (LLVMIsAArgument(value))
        return parameter_index(value) >= PARAMETER_LOCAL_ID && parameter_index(value) <= PARAMETER_ITEM;
    return !is_pure(value) && !LLVMIsAPHINode(value) && !LLVMIsAFreezeInst(value) && !LLVMIsATerminatorInst(value);
}

// The item's graph, with only the edges that lead on to a barrier, and none that leave one.
static struct graph *graph_to_barriers(const struct simd_kernel *kernel) {
    struct node_set waiting = node_set_create(kernel->graph);
    node_set_add_all(&waiting, &kernel->at_barrier.members);
    FOR_EACH_IN (struct node *, node, waiting.members) node_set_add_all(&waiting, &node->predecessors);

    struct graph *graph = graph_create(kernel->job, kernel->item);
    FOR_EACH_IN (struct node *, node, graph->nodes) node->predecessors.count = 0;
    FOR_EACH_IN (struct node *, node, graph->nodes) {
        struct vector successors = node->successors;
        node->successors = (struct vector){0};
        FOR_EACH_IN (struct node *, successor, successors) {
            if (kernel->at_barrier.has[node->index] || !waiting.has[successor->index]) continue;
            vector_push(kernel->job, &node->successors, successor);
            vector_push(kernel->job, &successor->predecessors, node);
        }
    }
    return graph;
}

void find_varying_values(struct simd_kernel *kernel) {
    kernel->varying = (struct map){kernel->job};
    if (!kernel->at_barrier.members.count) return;
    struct divergence divergence = {graph_to_barriers(kernel), .is_source = is_source};
    find_divergence(&divergence);
    kernel->varying = divergence.varying;
    kernel->items_may_part = kernel->pause;
    FOR_EACH_IN (const struct node *, node, divergence.graph->nodes) {
        LLVMValueRef branch = terminator_of(node);
        bool parts = map_get(&divergence.varying, branch);
        if (!node->successors.count || !(parts || divergence.causes[node->index])) continue;
        kernel->has_cohorts |= parts && !divergence.post_dominators[node->index];
        kernel->items_may_part |= kernel->has_cohorts || node->successors.count < LLVMGetNumSuccessors(branch);
    }
}
