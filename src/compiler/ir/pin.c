// In `for (;;) if (x == sub_group_broadcast_first(x)) { EXCHANGE; break; }` each iteration's work-items have an
// exchange of their own. To LLVM it lies after the loop, where all have met again, and `convergent` does not keep it
// from turning a loop on a flag into that form either. So a way out of a loop that holds an exchange gets a jump back
// that is never taken, and the blocks where an iteration's paths join get a call that cannot be copied.
#include "compiler/ir/pin.h"

#include "compiler/attributes.h"
#include "compiler/calls.h"
#include "compiler/ir/exchange.h"
#include "compiler/ir/loops.h"

struct pinner {
    struct job *job;
    const struct call_graph *calls;
    struct graph *graph;
    struct loop_tree loops;
    struct node **dominators;
};

static bool analyse_function(struct pinner *pinner, LLVMValueRef function) {
    pinner->graph = graph_create(pinner->job, function);
    pinner->loops = find_loops(pinner->graph);
    if (pinner->loops.root) pinner->dominators = find_dominators(pinner->graph);
    return pinner->loops.root;
}

// The block's last call that leads to one, or null. A call that leads to a barrier is made by all work-items at once.
static LLVMValueRef last_exchange(const struct pinner *pinner, const struct node *node) {
    LLVMValueRef last = NULL;
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        LLVMValueRef function = called_function(instruction);
        const struct routine *callee = function ? map_get(&pinner->calls->by_function, function) : NULL;
        if (callee ? (callee->effects & (EFFECT_EXCHANGE | EFFECT_BARRIER)) == EFFECT_EXCHANGE
                   : is_exchange(instruction))
            last = instruction;
    }
    return last;
}

// Its result is never zero, and neither target spends an instruction on it.
static LLVMValueRef build_pin(struct job *job) {
    return build_exchange(job, (struct exchange){EXCHANGE_BALLOT, integer(job, 32, 1), .is_whole = true});
}

// ---- Ways out ----

// Where each block lies in the function, and for a header where the last block of its loop does. Both by index.
struct layout {
    size_t *position, *end;
};

static struct layout find_layout(const struct pinner *pinner, LLVMValueRef function) {
    size_t count = pinner->graph->nodes.count, position = 0;
    struct layout layout = {job_allocate(pinner->job, count, sizeof(size_t)),
                            job_allocate(pinner->job, count, sizeof(size_t))};
    FOR_EACH_BLOCK (block, function) {
        const struct node *node = node_of_block(pinner->graph, block);
        if (!node) continue;
        layout.position[node->index] = ++position;
        for (const struct loop *loop = pinner->loops.of_node[node->index]; loop->parent; loop = loop->parent)
            layout.end[loop->header->index] = position;
    }
    return layout;
}

// The header of the innermost loop whose text holds the block, though it never leads back there. Or null.
static const struct node *find_left_loop(const struct pinner *pinner, struct layout layout, const struct node *node) {
    size_t position = layout.position[node->index];
    for (const struct node *above = node; above; above = pinner->dominators[above->index])
        if (layout.position[above->index] < position && position < layout.end[above->index] &&
            !loop_contains(&pinner->loops, pinner->loops.of_node[above->index], node))
            return above;
    return NULL;
}

static void add_jump_back(struct job *job, LLVMValueRef exchange, LLVMValueRef first_of_header) {
    split_block_after(job, exchange);
    LLVMValueRef jump = LLVMGetNextInstruction(exchange);
    LLVMBasicBlockRef from = LLVMGetInstructionParent(jump), header = LLVMGetInstructionParent(first_of_header);
    build_before(job, jump);
    LLVMBuildCondBr(job->builder, LLVMBuildIsNull(job->builder, build_pin(job), ""), header, LLVMGetSuccessor(jump, 0));
    LLVMInstructionEraseFromParent(jump);
    FOR_EACH_INSTRUCTION (phi, header)
        if (LLVMIsAPHINode(phi)) LLVMAddIncoming(phi, &phi, &from, 1);
}

static void pin_ways_out(const struct pinner *pinner, LLVMValueRef function) {
    struct layout layout = find_layout(pinner, function);
    struct vector pairs = {0}; // splitting a block would confuse the search
    FOR_EACH_IN (struct node *, node, pinner->graph->nodes) {
        LLVMValueRef exchange = last_exchange(pinner, node);
        const struct node *header = exchange ? find_left_loop(pinner, layout, node) : NULL;
        if (!header) continue;
        vector_push(pinner->job, &pairs, exchange);
        vector_push(pinner->job, &pairs, LLVMGetFirstInstruction(header->block));
    }
    for (size_t i = 0; i < pairs.count; i += 2) add_jump_back(pinner->job, pairs.items[i], pairs.items[i + 1]);
}

// ---- Joins ----

static bool is_in_every_iteration(const struct pinner *pinner, const struct loop *loop, const struct node *node) {
    FOR_EACH_IN (struct node *, latch, loop->header->predecessors) {
        if (latch->index < loop->header->index) continue;
        const struct node *above = latch;
        while (above->index > node->index) above = pinner->dominators[above->index];
        if (above != node) return false;
    }
    return true;
}

static void pin_joins(const struct pinner *pinner) {
    struct node_set headers = node_set_create(pinner->graph);
    FOR_EACH_IN (struct node *, node, pinner->graph->nodes) {
        if (!last_exchange(pinner, node)) continue;
        for (const struct loop *loop = pinner->loops.of_node[node->index]; loop->parent; loop = loop->parent)
            if (!is_in_every_iteration(pinner, loop, node)) node_set_add(&headers, loop->header);
    }
    FOR_EACH_IN (struct node *, node, pinner->graph->nodes) {
        if (node->predecessors.count < 2 || !headers.has[pinner->loops.of_node[node->index]->header->index]) continue;
        build_before(pinner->job, LLVMGetBasicBlockTerminator(node->block));
        build_pin(pinner->job);
    }
}

void pin_exchanges(struct job *job) {
    if (!has_exchanges(job)) return;
    struct call_graph graph = call_graph_create(job);
    struct pinner pinner = {job, &graph};
    FOR_EACH_IN (struct routine *, routine, graph.routines) {
        if (!(routine->effects & EFFECT_EXCHANGE)) continue;
        bool follows_source = !string_attribute(job, routine->function, ATTRIBUTE_ANY_BLOCK_ORDER);
        if (follows_source && analyse_function(&pinner, routine->function)) pin_ways_out(&pinner, routine->function);
        if (analyse_function(&pinner, routine->function)) pin_joins(&pinner);
    }
}
