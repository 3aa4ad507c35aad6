// A value differs if an operand does, or if it is a phi between a branch that differs and that branch's post-dominator
// (Coutinho, Sampaio, Pereira and Meira, "Divergence Analysis and Optimizations", 2011).
#include "compiler/ir/divergence.h"

#include "compiler/llvm/core.h"

struct search {
    struct divergence *divergence;
    struct vector found;    // the values that differ
    struct node_set region; // of the branch in hand
};

// ---- Values ----

static void mark_varying(struct search *search, LLVMValueRef value) {
    if (map_add(&search->divergence->varying, value)) vector_push(search->region.job, &search->found, value);
}

// A private array varies as a whole, once anything that varies is written to it.
static void mark_array(struct search *search, LLVMValueRef pointer) {
    if (LLVMIsAAllocaInst(base_of_pointer(pointer))) mark_varying(search, base_of_pointer(pointer));
}

static void mark_written_arrays(struct search *search, LLVMValueRef instruction) {
    if (LLVMIsAStoreInst(instruction))
        mark_array(search, LLVMGetOperand(instruction, 1));
    else if (LLVMIsAMemIntrinsic(instruction))
        mark_array(search, LLVMGetOperand(instruction, 0));
    else if (LLVMIsACallInst(instruction) && !calls(instruction, "_Z6vload"))
        for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
            mark_array(search, LLVMGetOperand(instruction, i));
}

// ---- Branches ----

// Whether the items that parted at the branch may bring it different values.
static bool joins_values(const struct search *search, const struct node *branch, LLVMValueRef phi) {
    LLVMValueRef first = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const struct node *from = node_of_block(search->divergence->graph, LLVMGetIncomingBlock(phi, i));
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (!from || (from != branch && !search->region.has[from->index])) continue;
        if (search->divergence->ignores_undef && LLVMIsUndef(value)) continue;
        if (first && first != value) return true;
        first = value;
    }
    return false;
}

static void extend_region(struct search *search, const struct node *from, const struct node *join) {
    FOR_EACH_IN (struct node *, successor, from->successors)
        if (successor != join) node_set_add(&search->region, successor);
}

// A branch inside another's region adds nothing to it.
static void follow_branch(struct search *search, LLVMValueRef terminator) {
    const struct node *branch = node_of_instruction(search->divergence->graph, terminator);
    if (!branch || search->divergence->causes[branch->index]) return;
    const struct node *join = search->divergence->post_dominators[branch->index];
    node_set_clear(&search->region);
    extend_region(search, branch, join);
    FOR_EACH_IN (const struct node *, node, search->region.members) {
        extend_region(search, node, join);
        if (search->divergence->causes[node->index]) continue;
        search->divergence->causes[node->index] = terminator;
        FOR_EACH_INSTRUCTION (instruction, node->block) {
            if (LLVMIsAPHINode(instruction)) mark_varying(search, instruction);
            mark_written_arrays(search, instruction);
        }
    }
    if (!join) return;
    FOR_EACH_INSTRUCTION (phi, join->block)
        if (LLVMIsAPHINode(phi) && joins_values(search, branch, phi)) mark_varying(search, phi);
}

// ---- The search ----

static void mark_sources(struct search *search) {
    const struct divergence *divergence = search->divergence;
    const struct node *entry = divergence->graph->nodes.items[0];
    LLVMValueRef function = LLVMGetBasicBlockParent(entry->block);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (divergence->is_source(divergence->data, LLVMGetParam(function, i)))
            mark_varying(search, LLVMGetParam(function, i));
    FOR_EACH_IN (const struct node *, node, divergence->graph->nodes)
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (divergence->is_source(divergence->data, instruction)) mark_varying(search, instruction);
}

void find_divergence(struct divergence *divergence) {
    const struct graph *graph = divergence->graph;
    divergence->varying = (struct map){graph->job};
    if (!divergence->ignores_branches) {
        divergence->post_dominators = find_post_dominators(graph);
        divergence->causes = job_allocate(graph->job, graph->nodes.count, sizeof *divergence->causes);
    }
    struct search search = {divergence, .region = node_set_create(graph)};
    mark_sources(&search);
    FOR_EACH_IN (LLVMValueRef, value, search.found) {
        FOR_EACH_USE (use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!divergence->masks_operand || !divergence->masks_operand(divergence->data, user, value))
                mark_varying(&search, user);
        }
        mark_written_arrays(&search, value);
        if (LLVMIsATerminatorInst(value) && !divergence->ignores_branches) follow_branch(&search, value);
    }
}
