// Drops the votes at branches on which work-items that are together cannot differ, so that LLVM can rotate and unroll
// their loops. Each loop with an exchange keeps one call in every iteration, since LLVM may merge a loop that begins
// with nothing but another loop into that one.
#include "compiler/ir/divergence.h"
#include "compiler/ir/exchange.h"
#include "compiler/ir/loops.h"
#include "compiler/lower/convergence.h"
#include "compiler/lower/passes.h"

struct analysis {
    struct job *job;
    struct graph *graph;
    struct loop_tree loops;
};

static bool has_kind(LLVMValueRef instruction, enum exchange_kind kind) {
    return is_exchange(instruction) && !calls(instruction, PLACEHOLDER_SUB_GROUP_BARRIER) &&
           read_exchange(instruction).kind == kind;
}

// ---- Values ----

static bool is_always_uniform(struct job *job, LLVMValueRef instruction) {
    LLVMValueRef cluster = has_kind(instruction, EXCHANGE_REDUCE) ? read_exchange(instruction).operand : NULL;
    return has_kind(instruction, EXCHANGE_BALLOT) || cluster == integer(job, 32, job->target->sub_group_size) ||
           LLVMGetMetadata(instruction, metadata_kind(job, METADATA_UNIFORM));
}

// A loop's counter is the same in the work-items of one iteration. It leaves the loop through another phi.
static bool follows_operands(const struct analysis *analysis, LLVMValueRef instruction) {
    const struct node *node = node_of_instruction(analysis->graph, instruction);
    if (LLVMIsAPHINode(instruction))
        return analysis->loops.of_node[node->index]->header == node && node->predecessors.count == 2;
    if (LLVMIsAtomic(instruction) || LLVMIsAAllocaInst(instruction)) return false;
    if (LLVMIsALoadInst(instruction)) return !LLVMGetVolatile(instruction);
    if (!LLVMIsACallInst(instruction) || has_kind(instruction, EXCHANGE_SHUFFLE)) return true;
    if (LLVMIsAIntrinsicInst(instruction)) return !calls(instruction, TARGET_INTRINSIC);
    return called_function(instruction) && asks_about_group(called_function(instruction));
}

static bool is_source(const void *data, LLVMValueRef value) {
    const struct analysis *analysis = data;
    return !LLVMIsAArgument(value) && !follows_operands(analysis, value) && !is_always_uniform(analysis->job, value);
}

static bool masks_operand(const void *data, LLVMValueRef instruction, LLVMValueRef operand) {
    const struct analysis *analysis = data;
    return is_always_uniform(analysis->job, instruction) ||
           (has_kind(instruction, EXCHANGE_SHUFFLE) && read_exchange(instruction).operand != operand);
}

// ---- Loops ----

// LLVM does not rotate a loop whose header holds a convergent call, so it goes after the loop's test if that is first.
static void add_anchor(const struct analysis *analysis, const struct loop *loop) {
    struct node *place = loop->header;
    const struct vector *next = &place->successors;
    for (size_t i = 0; i < 2 && next->count == 2; i++) {
        struct node *body = next->items[i];
        if (body->predecessors.count == 1 && !loop_contains(&analysis->loops, loop, next->items[!i])) place = body;
    }
    build_before(analysis->job, terminator_of(place));
    build_exchange(analysis->job, (struct exchange){EXCHANGE_MEMBERS, integer(analysis->job, 32, 1)});
}

void simplify_masks(struct job *job, LLVMValueRef kernel) {
    job_run_function_passes(job, kernel, "lcssa");
    struct analysis analysis = {job, graph_create(job, kernel)};
    analysis.loops = find_loops(analysis.graph);
    if (!analysis.loops.root) {
        job_run_function_passes(job, kernel, "lower-switch,fix-irreducible,lcssa");
        analysis.graph = graph_create(job, kernel);
        analysis.loops = find_loops(analysis.graph);
    }
    if (!analysis.loops.root)
        job_fail(job, kernel, "a kernel with sub-group functions has a loop with several entries");
    struct divergence divergence = {analysis.graph, &analysis, is_source, masks_operand, .ignores_branches = true};
    find_divergence(&divergence);

    struct node_set headers = node_set_create(analysis.graph);
    FOR_EACH_IN (const struct node *, node, analysis.graph->nodes) {
        FOR_EACH_INSTRUCTION (call, node->block) {
            if (!is_exchange(call)) continue;
            for (const struct loop *loop = analysis.loops.of_node[node->index]; loop->parent; loop = loop->parent)
                node_set_add(&headers, loop->header);
            if (has_kind(call, EXCHANGE_VOTE) && !map_get(&divergence.varying, read_exchange(call).value))
                replace_instruction(call, read_exchange(call).mask);
        }
    }
    FOR_EACH_IN (const struct node *, header, headers.members)
        add_anchor(&analysis, analysis.loops.of_node[header->index]);
}
