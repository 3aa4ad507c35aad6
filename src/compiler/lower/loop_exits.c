// In `for (;;) if (x == sub_group_broadcast_first(x)) { EXCHANGE; break; }` each iteration's work-items have an
// exchange of their own. In the control-flow graph it lies after the loop, where all have met again. So a way out of a
// loop that holds an exchange gets a jump back to the header, which is never taken.
#include "compiler/ir/dialect.h"
#include "compiler/ir/exchange.h"
#include "compiler/ir/loops.h"
#include "compiler/lower/convergence.h"

struct finder {
    struct job *job;
    const struct call_graph *calls;
    struct graph *graph;
    struct loop_tree loops;
    struct vector pairs; // a call, then the first instruction of the header: splitting a block would confuse the search
};

bool leads_to_exchange(const struct call_graph *calls, LLVMValueRef instruction) {
    LLVMValueRef function = called_function(instruction);
    const struct procedure *callee = function ? map_get(&calls->by_function, function) : NULL;
    return callee ? callee->effects & EFFECT_EXCHANGE : is_exchange(instruction);
}

static struct loop *loop_headed_by(const struct finder *finder, const struct node *node) {
    struct loop *loop = finder->loops.of_node[node->index];
    return loop->header == node && loop->parent ? loop : NULL;
}

static LLVMValueRef last_exchange(const struct finder *finder, const struct node *node) {
    LLVMValueRef last = NULL;
    FOR_EACH_INSTRUCTION (instruction, node->block)
        if (leads_to_exchange(finder->calls, instruction)) last = instruction;
    return last;
}

static void add_pair(struct finder *finder, LLVMValueRef exchange, const struct loop *loop) {
    vector_push(finder->job, &finder->pairs, exchange);
    vector_push(finder->job, &finder->pairs, LLVMGetFirstInstruction(loop->header->block));
}

// ---- From Clang, which lays blocks out in the order of the text, and ends each loop's with a jump back ----

// By the index of each header: the last block of its loop.
static struct node **find_loop_ends(const struct finder *finder, LLVMValueRef function) {
    struct node **ends = job_allocate(finder->job, finder->graph->nodes.count, sizeof *ends);
    FOR_EACH_BLOCK (block, function) {
        struct node *node = node_of_block(finder->graph, block);
        for (const struct loop *loop = node ? finder->loops.of_node[node->index] : NULL; loop; loop = loop->parent)
            ends[loop->header->index] = node;
    }
    return ends;
}

static bool dominates(struct node *const *dominators, const struct node *above, const struct node *node) {
    while (node->index > above->index) node = dominators[node->index];
    return node == above;
}

static void find_by_layout(struct finder *finder, LLVMValueRef function) {
    struct node **ends = find_loop_ends(finder, function), **dominators = find_dominators(finder->graph);
    struct vector open = {0}; // the loops whose text has begun and not ended
    FOR_EACH_BLOCK (block, function) {
        const struct node *node = node_of_block(finder->graph, block);
        if (!node) continue;
        if (loop_headed_by(finder, node)) vector_push(finder->job, &open, loop_headed_by(finder, node));
        LLVMValueRef exchange = last_exchange(finder, node);
        size_t kept = 0;
        FOR_EACH_IN (struct loop *, loop, open) {
            if (exchange && !loop_contains(&finder->loops, loop, node) && dominates(dominators, loop->header, node))
                add_pair(finder, exchange, loop);
            if (ends[loop->header->index] != node) open.items[kept++] = loop;
        }
        open.count = kept;
    }
}

// ---- From SPIR-V, whose blocks may be in any order ----

static LLVMValueRef loop_mark(const struct finder *finder, const struct node *node, const char *kind) {
    return LLVMGetMetadata(terminator_of(node), metadata_kind(finder->job, kind));
}

static bool depends_on_exchange(const struct finder *finder, LLVMValueRef value, unsigned depth) {
    if (!depth || !LLVMIsAInstruction(value) || LLVMIsAPHINode(value)) return false;
    bool depends = leads_to_exchange(finder->calls, value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        depends = depends || depends_on_exchange(finder, LLVMGetOperand(value, i), depth - 1);
    return depends;
}

// Of a loop's first test, in a module that was not optimised. It is the loop's own condition unless that comes last.
// Such a condition leaves the loop when false, and has no use for an exchange that differs among the work-items.
static bool is_statement(const struct finder *finder, const struct loop *loop, const struct node *test,
                         const struct node *exit) {
    enum { DEPTH = 4 };
    LLVMValueRef branch = terminator_of(test);
    if (!string_attribute(finder->job, function_of(branch), ATTRIBUTE_UNOPTIMISED)) return false;
    FOR_EACH_IN (const struct node *, latch, loop->header->predecessors)
        if (latch->index >= loop->header->index && latch->successors.count > 1) return true;
    return LLVMIsASwitchInst(branch) || LLVMGetSuccessor(branch, 0) == exit->block ||
           depends_on_exchange(finder, LLVMGetCondition(branch), DEPTH);
}

static const struct node *first_test(const struct finder *finder, const struct loop *loop) {
    FOR_EACH_IN (const struct node *, node, loop->nodes)
        FOR_EACH_IN (const struct node *, next, node->successors)
            if (!loop_contains(&finder->loops, loop, next)) return node;
    return NULL;
}

// Whether the loop's own condition leads to this exit, rather than a `break` or `return` within its body.
static bool follows_loop(const struct finder *finder, const struct loop *loop, const struct node *exit) {
    const struct node *first = first_test(finder, loop);
    FOR_EACH_IN (const struct node *, from, exit->predecessors) {
        if (vector_has(&from->successors, loop->header)) return true;
        if (from == first && finder->loops.of_node[from->index] == loop && !is_statement(finder, loop, from, exit))
            return true;
    }
    return false;
}

static bool is_reached_only_from(const struct finder *finder, const struct loop *loop, const struct node_set *way,
                                 const struct node *node) {
    FOR_EACH_IN (const struct node *, from, node->predecessors) {
        bool is_inside = way->has[from->index] || (loop && loop_contains(&finder->loops, loop, from));
        if (from->index < node->index && !is_inside) return false;
    }
    return true;
}

// Adds the blocks that only the way leads to. `end` is the loop's mark, if it has one. In a loop that has neither that
// nor a condition, the jump of a `break` is all that shows where its text ends.
static void extend_way(const struct finder *finder, const struct loop *loop, struct node_set *way, bool ends_at_jump) {
    LLVMValueRef end = loop_mark(finder, loop->header, METADATA_LOOP_HEADER);
    FOR_EACH_IN (const struct node *, node, way->members) {
        FOR_EACH_IN (struct node *, next, node->successors) {
            if (next->index <= node->index || (end && loop_mark(finder, next, METADATA_LOOP_MERGE) == end)) continue;
            if (ends_at_jump && node->successors.count == 1 && next->predecessors.count == 1) continue;
            if (is_reached_only_from(finder, end ? loop : NULL, way, next)) node_set_add(way, next);
        }
    }
}

static void find_by_exits(struct finder *finder, const struct loop *loop, struct node_set *way) {
    LLVMValueRef end = loop_mark(finder, loop->header, METADATA_LOOP_HEADER);
    struct vector starts = {0};
    bool has_end = end;
    FOR_EACH_IN (struct node *, exit, loop->exits) {
        bool is_end = end ? loop_mark(finder, exit, METADATA_LOOP_MERGE) == end : follows_loop(finder, loop, exit);
        has_end |= is_end;
        if (!is_end && is_reached_only_from(finder, loop, way, exit)) vector_push(finder->job, &starts, exit);
    }
    // Without a mark, the text is taken to end where two ways meet.
    for (size_t i = 0; i < starts.count; i++) {
        node_set_add(way, starts.items[i]);
        if (end && i + 1 < starts.count) continue;
        extend_way(finder, loop, way, !has_end);
        FOR_EACH_IN (const struct node *, node, way->members)
            if (last_exchange(finder, node)) add_pair(finder, last_exchange(finder, node), loop);
        node_set_clear(way);
    }
}

// ---- Jumps ----

static void add_jump_back(struct job *job, LLVMValueRef exchange, LLVMValueRef first_of_header) {
    split_block_after(job, exchange);
    LLVMValueRef jump = LLVMGetNextInstruction(exchange);
    LLVMBasicBlockRef from = LLVMGetInstructionParent(jump), header = LLVMGetInstructionParent(first_of_header);
    build_before(job, jump);
    LLVMBuildCondBr(job->builder, integer(job, 1, false), header, LLVMGetSuccessor(jump, 0));
    LLVMInstructionEraseFromParent(jump);
    FOR_EACH_INSTRUCTION (phi, header)
        if (LLVMIsAPHINode(phi)) LLVMAddIncoming(phi, &phi, &from, 1);
}

void extend_loops(struct job *job, const struct call_graph *calls, LLVMValueRef function) {
    struct finder finder = {job, calls, graph_create(job, function)};
    finder.loops = find_loops(finder.graph);
    if (!finder.loops.root) return;
    if (string_attribute(job, function, ATTRIBUTE_ANY_BLOCK_ORDER)) {
        struct node_set way = node_set_create(finder.graph);
        FOR_EACH_IN (const struct node *, node, finder.graph->nodes)
            if (loop_headed_by(&finder, node)) find_by_exits(&finder, loop_headed_by(&finder, node), &way);
    } else {
        find_by_layout(&finder, function);
    }
    for (size_t i = 0; i < finder.pairs.count; i += 2)
        add_jump_back(job, finder.pairs.items[i], finder.pairs.items[i + 1]);
}
