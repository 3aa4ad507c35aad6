// Works out which threads of a warp run a block together. From compute capability 7.0 on, threads that have parted need
// not meet again by themselves, so the hardware's active mask may lack some that the program expects. Here the masks
// follow the control flow instead, and an instruction that names one waits for all its threads:
//
// - A block that all threads of an earlier one must reach has that one's mask.
// - At a branch on which they may differ, they take a vote.
// - Only where neither applies, as after `a || b` or a loop with several ways out, the hardware is asked.
#include "compiler/edit.h"
#include "compiler/ir/loops.h"
#include "compiler/ptx/steps.h"

struct masks {
    struct job *job;
    struct graph *graph;
    struct loop_tree loops;
    struct node **dominators; // the immediate ones, by index
    LLVMValueRef *of_node;    // by index, or null until needed
    struct map varying;       // has a key for each value that may differ between threads that are together
    struct node_set between;
};

static const struct loop *loop_of(const struct masks *masks, const struct node *node) {
    return masks->loops.of_node[node->index];
}

// ---- Values ----

// A loop's counter is the same in the threads of one iteration. It leaves the loop through another phi.
static bool follows_operands(const struct masks *masks, const struct node *node, LLVMValueRef instruction) {
    if (LLVMIsAPHINode(instruction)) return loop_of(masks, node)->header == node && node->predecessors.count == 2;
    if (LLVMIsAtomic(instruction) || LLVMIsAAllocaInst(instruction)) return false;
    if (LLVMIsALoadInst(instruction)) return !LLVMGetVolatile(instruction);
    if (!LLVMIsACallInst(instruction)) return true;
    if (calls(instruction, "llvm.nvvm.")) return calls(instruction, SPECIAL_REGISTER "ctaid.");
    return LLVMIsAIntrinsicInst(instruction);
}

static void mark_varying(struct masks *masks, LLVMValueRef value) {
    if (map_get(&masks->varying, value)) return;
    map_put(&masks->varying, value, value);
    FOR_EACH_USE (use, value) mark_varying(masks, LLVMGetUser(use));
}

static bool may_part(const struct masks *masks, const struct node *node) {
    return node->successors.count > 1 && map_get(&masks->varying, LLVMGetBasicBlockTerminator(node->block));
}

// ---- Blocks ----

// Whether either all threads of `first` go on to `last` in the same iteration of their loop, or none does.
static bool stay_together(struct masks *masks, struct node *first, const struct node *last) {
    const struct loop *loop = loop_of(masks, last);
    bool may_miss = false, may_differ = false;
    node_set_clear(&masks->between);
    node_set_add(&masks->between, first);
    FOR_EACH_IN (struct node *, node, masks->between.members) {
        may_differ |= may_part(masks, node);
        may_miss |= !node->successors.count;
        FOR_EACH_IN (struct node *, next, node->successors) {
            bool is_past = next == loop->header || !loop_contains(&masks->loops, loop, next) ||
                           (loop_of(masks, next) == loop && next->index > last->index);
            may_miss |= is_past;
            if (!is_past && next != last) node_set_add(&masks->between, next);
        }
    }
    return !may_miss || !may_differ;
}

static LLVMValueRef block_mask(struct masks *masks, struct node *node);

static LLVMValueRef ask_hardware(struct job *job, LLVMBasicBlockRef block) {
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
    build_before(job, first);
    return build_intrinsic(job, "llvm.nvvm.activemask", NULL, NULL, 0);
}

static LLVMValueRef edge_mask(struct masks *masks, struct node *from, const struct node *to) {
    struct job *job = masks->job;
    LLVMValueRef mask = block_mask(masks, from), branch = LLVMGetBasicBlockTerminator(from->block);
    if (!may_part(masks, from)) return mask;
    build_before(job, branch);
    LLVMValueRef takes = LLVMGetCondition(branch);
    if (LLVMGetSuccessor(branch, 0) != to->block) takes = LLVMBuildNot(job->builder, takes, "");
    return build_ballot(job, mask, takes);
}

static LLVMValueRef header_mask(struct masks *masks, struct node *header) {
    build_before(masks->job, LLVMGetFirstInstruction(header->block));
    LLVMValueRef phi = LLVMBuildPhi(masks->job->builder, integer_type(masks->job, 32), "");
    masks->of_node[header->index] = phi;
    FOR_EACH_IN (struct node *, from, header->predecessors)
        LLVMAddIncoming(phi, &(LLVMValueRef){edge_mask(masks, from, header)}, &from->block, 1);
    return phi;
}

static LLVMValueRef derive_mask(struct masks *masks, struct node *node) {
    if (!masks->loops.root) return ask_hardware(masks->job, node->block);
    const struct loop *loop = loop_of(masks, node);
    if (loop->header == node)
        return node->predecessors.count == 2 ? header_mask(masks, node) : ask_hardware(masks->job, node->block);
    struct node *earlier = masks->dominators[node->index];
    while (loop_of(masks, earlier) != loop) earlier = masks->dominators[earlier->index];
    if (stay_together(masks, earlier, node)) return block_mask(masks, earlier);
    if (node->predecessors.count == 1 && node->predecessors.items[0] == earlier) return edge_mask(masks, earlier, node);
    return ask_hardware(masks->job, node->block);
}

// A mask in a loop can lead back to itself, so the header's phi is made first.
static LLVMValueRef block_mask(struct masks *masks, struct node *node) {
    LLVMValueRef *mask = &masks->of_node[node->index];
    if (!*mask && masks->loops.root && loop_of(masks, node)->header != node)
        block_mask(masks, loop_of(masks, node)->header);
    if (!*mask) *mask = derive_mask(masks, node);
    return *mask;
}

struct masks *masks_create(struct job *job, LLVMValueRef entry, const struct launch_facts *facts) {
    job_run_function_passes(job, entry, "unreachableblockelim,lower-switch,loop-simplify,lcssa");
    struct graph *graph = graph_create(job, entry);
    struct masks *masks = job_allocate(job, 1, sizeof *masks);
    *masks = (struct masks){
        job,
        graph,
        find_loops(graph),
        .of_node = job_allocate(job, graph->nodes.count, sizeof *masks->of_node),
        .varying = {job},
        .between = node_set_create(graph),
    };
    // A warp starts with all its threads together.
    uint32_t threads = facts->local_size[0] * facts->local_size[1] * facts->local_size[2];
    masks->of_node[0] = threads && threads % job->target->sub_group_size == 0
                            ? integer(job, 32, UINT32_MAX)
                            : ask_hardware(job, LLVMGetEntryBasicBlock(entry));
    if (!masks->loops.root) return masks;
    masks->dominators = find_dominators(graph);
    FOR_EACH_IN (struct node *, node, graph->nodes) {
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (!follows_operands(masks, node, instruction)) mark_varying(masks, instruction);
    }
    return masks;
}

LLVMValueRef whole_mask(const struct masks *masks) { return masks->of_node[0]; }

LLVMValueRef mask_at(struct masks *masks, LLVMValueRef instruction) {
    return block_mask(masks, node_of_instruction(masks->graph, instruction));
}

LLVMValueRef build_ballot(struct job *job, LLVMValueRef mask, LLVMValueRef condition) {
    return build_intrinsic(job, "llvm.nvvm.vote.ballot.sync", NULL, (LLVMValueRef[]){mask, condition}, 2);
}
