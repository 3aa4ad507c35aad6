// A rough count of the cycles that a chunk takes, to choose between widths and dimensions. A loop takes what its
// instructions need of the processor's units or what its longest recurrence takes, whichever is more: the two bounds
// of Rau, "Iterative Modulo Scheduling" (1994).
#include "compiler/simd/wide/analysis.h"

// In cycles, unless the name says otherwise.
static const double SCALAR_TIME = 0.3, REGISTER_TIME = 0.5, SPILL_TIME = 0.7, BRANCH_TIME = 1.5;
static const double DIVIDE_TIME = 4, DIVIDE_TIME_PER_BYTE = 0.16, CALL_TIME = 20;
static const double GATHER_LANE_TIME = 2, STRIDED_LANE_TIME = 0.8, SCATTER_LANE_TIME = 3, LOOP_LANE_TIME = 2;
static const double ASSUMED_ITERATIONS = 32;
static const double IDLE_SHARE_PER_DOUBLING = 0.08; // lanes that wait for others in a divergent loop
static const double OVERLAPPED_INSTRUCTIONS = 100;  // how far the processor looks ahead into the next chunk

struct estimator {
    const struct analysis *analysis;
    struct processor processor;
    struct map ready; // by value: how long after the start of an iteration it can be had
};

struct tally {
    double busy, inner; // time of the loop's own instructions, and of its children
    double latest;      // when the last of its values is ready
    double instructions, registers;
};

static double maximum(double a, double b) { return a > b ? a : b; }

static double count_registers(const struct estimator *estimator, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!LLVMTypeIsSized(type)) return 0;
    size_t bits = bits_of_type(estimator->analysis->job, type);
    if (!is_uniform(estimator->analysis, value)) bits *= estimator->analysis->width;
    return divide_up(bits, estimator->processor.register_bits);
}

static bool is_in_vectors(const struct estimator *estimator, LLVMValueRef value) {
    return shape_of(estimator->analysis, value).kind == VARYING || is_vector(LLVMTypeOf(value));
}

// ---- Instructions ----

static bool is_division(LLVMValueRef instruction) {
    if (is_integer_division(instruction)) return !LLVMIsAConstant(LLVMGetOperand(instruction, 1));
    return LLVMGetInstructionOpcode(instruction) == LLVMFDiv || calls(instruction, "llvm.sqrt.");
}

static bool is_slow_call(LLVMValueRef instruction) {
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        return !is_pointer_in(LLVMGetOperand(instruction, 0), ADDRESS_LOCAL);
    return LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction);
}

static double access_time(const struct estimator *estimator, LLVMValueRef instruction) {
    struct access access = classify_access(estimator->analysis, instruction);
    double width = estimator->analysis->width, components = access.components;
    double bytes = width * access.spacing * access.element_size;
    double registers = maximum(1, 8 * bytes / estimator->processor.register_bits);
    switch (access.kind) {
    case ACCESS_SINGLE: return 2 * REGISTER_TIME;
    case ACCESS_SPAN: return registers * REGISTER_TIME * (access.spacing == 1 ? 1.5 : 2.5 + components / 2);
    case ACCESS_STRIDED: return width * STRIDED_LANE_TIME * (1 + components / 2);
    case ACCESS_SCATTERED:
        return width * ((LLVMIsAStoreInst(instruction) ? SCATTER_LANE_TIME : GATHER_LANE_TIME) + (components - 1) / 2);
    default: return width * LOOP_LANE_TIME;
    }
}

static double arithmetic_time(const struct estimator *estimator, LLVMValueRef instruction) {
    double registers = count_registers(estimator, instruction);
    if (LLVMGetNumOperands(instruction))
        registers = maximum(registers, count_registers(estimator, LLVMGetOperand(instruction, 0)));
    if (!is_division(instruction))
        return is_in_vectors(estimator, instruction) ? registers * REGISTER_TIME : SCALAR_TIME;
    double bytes = size_of_type(estimator->analysis->job, LLVMTypeOf(instruction));
    if (!is_uniform(estimator->analysis, instruction)) bytes *= estimator->analysis->width;
    return maximum(DIVIDE_TIME, bytes * DIVIDE_TIME_PER_BYTE * (is_integer_division(instruction) ? 3 : 1));
}

static bool only_renames(LLVMValueRef instruction) {
    return LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
           LLVMIsAShuffleVectorInst(instruction) || LLVMIsAExtractValueInst(instruction) ||
           LLVMIsABitCastInst(instruction);
}

static double instruction_time(const struct estimator *estimator, LLVMValueRef instruction) {
    const struct analysis *analysis = estimator->analysis;
    unsigned kind = shape_of(analysis, instruction).kind;
    if (LLVMIsAPHINode(instruction) || LLVMIsAFreezeInst(instruction) || LLVMIsAFenceInst(instruction)) return 0;
    if (LLVMIsATerminatorInst(instruction)) return kind == UNIFORM ? SCALAR_TIME : BRANCH_TIME;
    if (kind != VARYING && LLVMIsAGetElementPtrInst(instruction)) return 0;
    double call = is_slow_call(instruction) ? CALL_TIME : 0;
    if (kind != VARYING || analysis->width == 1) return call + arithmetic_time(estimator, instruction);
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) return access_time(estimator, instruction);
    if (!has_vector_form(analysis, instruction)) return analysis->width * (call + LOOP_LANE_TIME);
    return only_renames(instruction) ? 0 : call + arithmetic_time(estimator, instruction);
}

static double latency(LLVMValueRef instruction) {
    if (is_division(instruction)) return 14;
    if (LLVMIsALoadInst(instruction)) return 6;
    if (LLVMIsAPHINode(instruction) || only_renames(instruction)) return 0;
    if (LLVMCanValueUseFastMathFlags(instruction) && !LLVMIsASelectInst(instruction)) return 4;
    return LLVMGetInstructionOpcode(instruction) == LLVMMul ? 3 : 1;
}

// ---- Loops ----

static double ready_time(const struct estimator *estimator, const struct loop *loop, LLVMValueRef value) {
    const double *time = map_get(&estimator->ready, value);
    const struct analysis *analysis = estimator->analysis;
    if (!time || analysis->loops.of_node[node_of_instruction(analysis->graph, value)->index] != loop) return 0;
    return *time;
}

static bool is_counter(LLVMValueRef phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMIsAInstruction(LLVMGetIncomingValue(phi, i));
        bool advances = next && (LLVMGetInstructionOpcode(next) == LLVMAdd || LLVMIsAGetElementPtrInst(next));
        if (advances && (LLVMGetOperand(next, 0) == phi || LLVMGetOperand(next, 1) == phi)) return true;
    }
    return false;
}

// Within a loop only the chains that start at a header's phi count, and of those not the counter's.
static void time_value(struct estimator *estimator, const struct loop *loop, LLVMValueRef instruction,
                       struct tally *tally) {
    bool is_carried = LLVMIsAPHINode(instruction) && LLVMGetInstructionParent(instruction) == loop->header->block;
    bool is_on_chain = !loop->parent || (is_carried && !is_counter(instruction));
    double start = 0;
    for (int i = 0; i < LLVMGetNumOperands(instruction) && !is_carried; i++)
        start = maximum(start, ready_time(estimator, loop, LLVMGetOperand(instruction, i)));
    if (!start && !is_on_chain) return;
    double *time = job_allocate(estimator->analysis->job, 1, sizeof *time);
    *time = start + (is_carried ? 0.01 : latency(instruction));
    map_put(&estimator->ready, instruction, time);
    tally->latest = maximum(tally->latest, *time);
}

static double recurrence(struct estimator *estimator, const struct loop *loop) {
    double longest = 0;
    FOR_EACH_INSTRUCTION (phi, loop->header->block) {
        if (!LLVMIsAPHINode(phi)) break;
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            longest = maximum(longest, ready_time(estimator, loop, LLVMGetIncomingValue(phi, i)));
    }
    return longest;
}

static void tally_block(struct estimator *estimator, const struct loop *loop, const struct node *node,
                        struct tally *tally) {
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        tally->busy += instruction_time(estimator, instruction);
        tally->instructions += maximum(1, count_registers(estimator, instruction));
        time_value(estimator, loop, instruction, tally);
        if (node == loop->header && LLVMIsAPHINode(instruction) && is_in_vectors(estimator, instruction))
            tally->registers += count_registers(estimator, instruction);
    }
}

static double iteration_time(struct estimator *estimator, const struct loop *loop) {
    const struct analysis *analysis = estimator->analysis;
    struct tally tally = {0};
    FOR_EACH_IN (struct node *, node, loop->nodes) {
        const struct loop *inner = analysis->loops.of_node[node->index];
        if (inner == loop)
            tally_block(estimator, loop, node, &tally);
        else
            tally.inner += ASSUMED_ITERATIONS * iteration_time(estimator, inner);
    }
    if (!loop->parent) {
        double exposed = tally.instructions / (tally.instructions + OVERLAPPED_INSTRUCTIONS);
        return tally.inner + maximum(tally.busy, exposed * tally.latest);
    }
    // As many registers again are taken to hold what one iteration computes.
    double spilled = maximum(0, 1 - estimator->processor.register_count / maximum(1, 2 * tally.registers));
    double time = tally.inner + maximum(tally.busy * (1 + SPILL_TIME * spilled), recurrence(estimator, loop));
    if (loop_step(analysis, loop)->is_divergent) time *= 1 + IDLE_SHARE_PER_DOUBLING * __builtin_ctz(analysis->width);
    return time;
}

double estimate_time(const struct analysis *analysis) {
    struct estimator estimator = {analysis, processor_of(analysis->job), {analysis->job}};
    return BRANCH_TIME + iteration_time(&estimator, analysis->loops.root);
}
