// Blocks, branches and phis. Each SPIR-V block is exactly one of LLVM's: no handler adds any.
#include "compiler/ir/dialect.h"
#include "compiler/spirv/reader.h"

#include <llvm-c/DebugInfo.h>

// LLVM's phi has an input for each edge, and SPIR-V's only for each block, from which a switch can have many.
enum { MAX_PHI_INPUTS = 1 << 22 };

struct block {
    LLVMBasicBlockRef llvm;
    bool is_defined;
    LLVMValueRef loop_hint;     // for the branches back to it, or null
    const struct entity *merge; // the label after the loop that it heads, or null
    struct vector predecessors; // of blocks, with one for each edge
    const struct phi *phi;      // the last that had an input from this block,
    LLVMValueRef input;         // and that input
};

struct phi {
    LLVMValueRef value;
    const struct block *block;
    size_t start, inputs; // in words
};

// ---- Blocks ----

static struct entity *next_label(struct reader *reader) {
    struct entity *label = next_id(reader);
    if (label->kind == ENTITY_UNDEFINED) {
        label->kind = ENTITY_LABEL;
        label->scope = reader->body.function;
        label->block = job_allocate(reader->job, 1, sizeof *label->block);
        label->block->llvm = LLVMAppendBasicBlockInContext(reader->job->context, label->scope, "");
        vector_push(reader->job, &reader->body.labels, label);
    }
    ENSURE(reader, label->kind == ENTITY_LABEL && label->scope == reader->body.function,
           "%%%u is not a label of this function", label->id);
    return label;
}

static void read_label(struct reader *reader) {
    struct entity *label = reader->body.label = next_label(reader);
    struct block *block = label->block;
    ENSURE(reader, !block->is_defined, "%%%u is defined twice", label->id);
    block->is_defined = true;
    LLVMBasicBlockRef last = LLVMGetLastBasicBlock(reader->body.function);
    if (last != block->llvm) LLVMMoveBasicBlockAfter(block->llvm, last);
    LLVMPositionBuilderAtEnd(reader->builder, block->llvm);
}

void begin_body(struct reader *reader, LLVMValueRef function) {
    reader->body = (struct body_state){function, LLVMAppendBasicBlockInContext(reader->job->context, function, "")};
    LLVMPositionBuilderAtEnd(reader->builder, reader->body.prologue);
}

LLVMValueRef build_variable(struct reader *reader, LLVMTypeRef type) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(reader->builder);
    LLVMPositionBuilderAtEnd(reader->builder, reader->body.prologue);
    LLVMValueRef variable = LLVMBuildAlloca(reader->builder, type, "");
    LLVMPositionBuilder(reader->builder, block, LLVMGetBasicBlockTerminator(block));
    return variable;
}

// ---- Phis, whose inputs are read once the whole function has been ----

static LLVMValueRef begin_phi(struct reader *reader) {
    ENSURE(reader, reader->body.label && reader->result->type->parts, "it needs a block and a type that has values");
    struct phi *phi = job_allocate(reader->job, 1, sizeof *phi);
    *phi = (struct phi){LLVMBuildPhi(reader->builder, reader->type, ""), reader->body.label->block, reader->start,
                        reader->at};
    vector_push(reader->job, &reader->body.phis, phi);
    skip_operands(reader);
    return phi->value;
}

// A value that is built where it is used has to be built in the block that it comes from.
static void read_input(struct reader *reader, const struct phi *phi) {
    size_t first = reader->at;
    next_word(reader);
    struct entity *label = next_label(reader);
    ENSURE(reader, label->block->is_defined, "%%%u is not defined", label->id);
    size_t after = reader->at;
    reader->at = first;
    build_before(reader->job, LLVMGetBasicBlockTerminator(label->block->llvm));
    label->block->phi = phi;
    label->block->input = next_value(reader, LLVMTypeOf(phi->value));
    reader->at = after;
}

static void finish_phi(struct reader *reader, const struct phi *phi) {
    seek_instruction(reader, phi->start);
    reader->at = phi->inputs;
    while (has_operand(reader)) read_input(reader, phi);
    FOR_EACH_IN (struct block *, predecessor, phi->block->predecessors) {
        ENSURE(reader, predecessor->phi == phi, "it has no input for one of the block's predecessors");
        LLVMAddIncoming(phi->value, &predecessor->input, &predecessor->llvm, 1);
    }
}

static void mark_loop(struct job *job, const struct block *header) {
    LLVMMetadataRef number = LLVMValueAsMetadata(integer(job, 32, header->merge->id));
    set_metadata(job, LLVMGetBasicBlockTerminator(header->llvm), METADATA_LOOP_HEADER, &number, 1);
    set_metadata(job, LLVMGetBasicBlockTerminator(header->merge->block->llvm), METADATA_LOOP_MERGE, &number, 1);
}

void finish_body(struct reader *reader) {
    struct body_state *body = &reader->body;
    FOR_EACH_IN (struct entity *, label, body->labels)
        ENSURE(reader, label->block->is_defined, "the label %%%u is not defined", label->id);
    FOR_EACH_IN (struct entity *, label, body->labels)
        if (label->block->merge) mark_loop(reader->job, label->block);
    const struct entity *first = body->labels.items[0];
    ENSURE(reader, !first->block->predecessors.count, "there is a branch to the function's first block");
    size_t end = reader->start, inputs = 0;
    FOR_EACH_IN (const struct phi *, phi, body->phis) {
        inputs += phi->block->predecessors.count;
        ENSURE(reader, inputs <= MAX_PHI_INPUTS, "the function's phis have more than %d inputs", MAX_PHI_INPUTS);
        finish_phi(reader, phi);
    }
    seek_instruction(reader, end);
    LLVMPositionBuilderAtEnd(reader->builder, body->prologue);
    LLVMBuildBr(reader->builder, first->block->llvm);
}

// ---- Loops ----

static LLVMValueRef loop_hint(struct reader *reader, const char *name, uint32_t count) {
    LLVMContextRef context = reader->job->context;
    LLVMMetadataRef hint[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                              LLVMValueAsMetadata(integer(reader->job, 32, count))};
    LLVMMetadataRef itself = LLVMTemporaryMDNode(context, NULL, 0);
    LLVMMetadataRef operands[] = {itself, LLVMMDNodeInContext2(context, hint, count ? 2 : 1)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, operands, COUNT_OF(operands));
    LLVMMetadataReplaceAllUsesWith(itself, loop);
    return LLVMMetadataAsValue(context, loop);
}

static void read_loop(struct reader *reader) {
    reader->body.label->block->merge = next_label(reader);
    next_id(reader); // where it continues, which LLVM finds for itself
    uint32_t control = next_word(reader), count = 0;
    // Each of these bits has a parameter.
    for (uint32_t bit = SpvLoopControlDependencyLengthMask; bit <= SpvLoopControlPartialCountMask; bit <<= 1)
        count = control & bit ? next_word(reader) : 0;
    const char *name = control & SpvLoopControlDontUnrollMask ? "llvm.loop.unroll.disable"
                       : count                                ? "llvm.loop.unroll.count"
                       : control & SpvLoopControlUnrollMask   ? "llvm.loop.unroll.enable"
                                                              : NULL;
    if (control & SpvLoopControlDontUnrollMask) count = 0;
    if (name) reader->body.label->block->loop_hint = loop_hint(reader, name, min_size(count, INT32_MAX));
}

// ---- The ends of blocks ----

static struct block *next_target(struct reader *reader) {
    struct block *target = next_label(reader)->block;
    vector_push(reader->job, &target->predecessors, reader->body.label->block);
    return target;
}

static void pass_hint(struct reader *reader, LLVMValueRef branch, const struct block *target) {
    if (target->loop_hint) LLVMSetMetadata(branch, metadata_kind(reader->job, "llvm.loop"), target->loop_hint);
}

static void read_branch(struct reader *reader) {
    const struct block *target = next_target(reader);
    pass_hint(reader, LLVMBuildBr(reader->builder, target->llvm), target);
    reader->body.label = NULL;
}

static void read_conditional_branch(struct reader *reader) {
    LLVMValueRef condition = next_value(reader, integer_type(reader->job, 1));
    const struct block *if_true = next_target(reader), *if_false = next_target(reader);
    LLVMValueRef branch = LLVMBuildCondBr(reader->builder, condition, if_true->llvm, if_false->llvm);
    pass_hint(reader, branch, if_true);
    pass_hint(reader, branch, if_false);
    skip_operands(reader); // weights
    reader->body.label = NULL;
}

static void read_switch(struct reader *reader) {
    LLVMValueRef selector = next_integers(reader);
    unsigned bits = integer_bits(selector);
    ENSURE(reader, bits, "the selector is a vector");
    LLVMValueRef branch = LLVMBuildSwitch(reader->builder, selector, next_target(reader)->llvm, 0);
    while (has_operand(reader)) {
        uint64_t value = next_word(reader);
        if (bits > 32) value |= (uint64_t)next_word(reader) << 32;
        LLVMAddCase(branch, integer(reader->job, bits, value & UINT64_MAX >> (64 - bits)), next_target(reader)->llvm);
    }
    reader->body.label = NULL;
}

static void read_return(struct reader *reader) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(reader->body.function));
    bool has_value = reader->instruction->opcode == SpvOpReturnValue;
    ENSURE(reader, has_value == (LLVMGetTypeKind(type) != LLVMVoidTypeKind), "it does not fit the function's type");
    LLVMBuildRet(reader->builder, has_value ? next_value(reader, type) : NULL);
    reader->body.label = NULL;
}

static void read_unreachable(struct reader *reader) {
    LLVMBuildUnreachable(reader->builder);
    reader->body.label = NULL;
}

// ---- Expectations ----

static void read_assumption(struct reader *reader) {
    LLVMValueRef condition = next_value(reader, integer_type(reader->job, 1));
    build_intrinsic(reader->job, "llvm.assume", NULL, &condition, 1);
}

static LLVMValueRef expect(struct reader *reader) {
    LLVMValueRef value = next_value(reader, reader->type), expected = next_value(reader, reader->type);
    if (!integer_bits(value)) return value;
    return build_intrinsic(reader->job, "llvm.expect", reader->type, (LLVMValueRef[]){value, expected}, 2);
}

const struct instruction CONTROL_INSTRUCTIONS[] = {
    {OP(Label), .read = read_label, IN_FUNCTION},
    {OP(Phi), begin_phi},
    {OP(LoopMerge), .read = read_loop},
    {OP(SelectionMerge), .read = skip_operands},
    {OP(Branch), .read = read_branch},
    {OP(BranchConditional), .read = read_conditional_branch},
    {OP(Switch), .read = read_switch},
    {OP(Return), .read = read_return},
    {OP(ReturnValue), .read = read_return},
    {OP(Unreachable), .read = read_unreachable},
    {OP(AssumeTrueKHR), .read = read_assumption},
    {OP(ExpectKHR), expect},
    {0},
};
