// What stands for each value of the work-item in the chunk's function. Blocks that dominated others may now be
// skipped, so a value that is used outside its block goes through stack slots, and LLVM rebuilds SSA form from those.
#include "compiler/simd/wide/widen.h"

struct definition {
    struct node *node;       // null if it is valid everywhere
    LLVMBasicBlockRef block; // at whose end the lanes can be had
    struct lanes lanes, slots;
};

LLVMBasicBlockRef entry_of(struct widener *widener, const struct step *step) {
    LLVMBasicBlockRef block = map_get(&widener->entries, step);
    if (!block) map_put(&widener->entries, step, block = append_block(widener->job, widener->function, "step"));
    return block;
}

// ---- Slots ----

LLVMValueRef add_slot(struct widener *widener, LLVMValueRef initial, const struct loop *scope) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(widener->builder);
    position_at_start(widener->job, LLVMGetEntryBasicBlock(widener->function));
    LLVMValueRef slot = LLVMBuildAlloca(widener->builder, LLVMTypeOf(initial), "");
    if (scope && (scope->parent || !LLVMIsPoison(initial))) {
        position_at_start(widener->job, entry_of(widener, block_step(widener->analysis, scope->header)));
        LLVMBuildStore(widener->builder, initial, slot);
    }
    LLVMPositionBuilderAtEnd(widener->builder, here);
    return slot;
}

LLVMValueRef read_slot(struct widener *widener, LLVMValueRef slot) {
    return LLVMBuildLoad2(widener->builder, LLVMGetAllocatedType(slot), slot, "");
}

// ---- Definitions ----

LLVMTypeRef part_type(const struct widener *widener, LLVMValueRef value, enum part part) {
    unsigned kind = shape_of(widener->analysis, value).kind;
    if (part == PART_HOLDS) return kind == LIKELY ? integer_type(widener->job, 1) : NULL;
    if (part == PART_VECTOR) return kind >= LIKELY ? wide_type(widener, LLVMTypeOf(value)) : NULL;
    if (kind == VARYING) return NULL;
    return kind != UNIFORM && integer_bits(value) ? integer_type(widener->job, 64) : LLVMTypeOf(value);
}

void define(struct widener *widener, LLVMValueRef value, struct lanes lanes) {
    struct node *node = widener->node && widener->node->index ? widener->node : NULL;
    struct definition *definition = job_allocate(widener->job, 1, sizeof *definition);
    *definition = (struct definition){node, LLVMGetInsertBlock(widener->builder), lanes};
    map_put(&widener->values, value, definition);
}

// ---- Uses ----

// Each iteration starts the slot afresh, or its value would seem to be live all the way round the loop.
static LLVMValueRef keep_in_slot(struct widener *widener, const struct definition *definition, enum part part) {
    LLVMValueRef value = definition->lanes.part[part];
    const struct loop *loop = widener->analysis->loops.of_node[definition->node->index];
    LLVMValueRef slot =
        add_slot(widener, LLVMGetPoison(LLVMTypeOf(value)), definition->node == loop->header ? NULL : loop);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(widener->builder);
    build_before(widener->job, LLVMGetBasicBlockTerminator(definition->block));
    LLVMBuildStore(widener->builder, value, slot);
    LLVMPositionBuilderAtEnd(widener->builder, here);
    return slot;
}

static LLVMValueRef defined_part(struct widener *widener, LLVMValueRef value, enum part part) {
    struct definition *definition = map_get(&widener->values, value);
    if (!definition) return value;
    if (!definition->node || definition->node == widener->node) return definition->lanes.part[part];
    if (!definition->slots.part[part]) definition->slots.part[part] = keep_in_slot(widener, definition, part);
    return read_slot(widener, definition->slots.part[part]);
}

LLVMValueRef scalar_for(struct widener *widener, LLVMValueRef value) {
    return defined_part(widener, value, PART_SCALAR);
}

LLVMValueRef holds_for(struct widener *widener, LLVMValueRef value) {
    bool is_tested = shape_of(widener->analysis, value).kind == LIKELY;
    return is_tested ? defined_part(widener, value, PART_HOLDS) : integer(widener->job, 1, true);
}

LLVMValueRef base_for(struct widener *widener, LLVMValueRef value, unsigned exact) {
    LLVMValueRef scalar = scalar_for(widener, value);
    if (!integer_bits(value)) return scalar;
    return LLVMBuildIntCast2(widener->builder, scalar, integer_type(widener->job, 64), exact != AS_UNSIGNED, "");
}

LLVMValueRef build_affine(struct widener *widener, LLVMTypeRef type, LLVMValueRef base, int64_t stride) {
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return build_byte_offset(widener->job, base, lane_offsets(widener, integer_type(widener->job, 64), stride));
    LLVMValueRef bases = build_spread(widener, LLVMBuildTruncOrBitCast(widener->builder, base, type, ""));
    return LLVMBuildAdd(widener->builder, bases, lane_offsets(widener, type, stride), "");
}

LLVMValueRef vector_for(struct widener *widener, LLVMValueRef value) {
    struct shape shape = shape_of(widener->analysis, value);
    if (shape.kind >= LIKELY) return defined_part(widener, value, PART_VECTOR);
    LLVMValueRef scalar = scalar_for(widener, value);
    return shape.kind == UNIFORM ? build_spread(widener, scalar)
                                 : build_affine(widener, LLVMTypeOf(value), scalar, shape.stride);
}

LLVMValueRef part_for(struct widener *widener, LLVMValueRef value, LLVMValueRef user, enum part part) {
    if (part == PART_VECTOR) return vector_for(widener, value);
    if (part == PART_HOLDS) return holds_for(widener, value);
    struct shape shape = shape_of(widener->analysis, user);
    return shape.kind == UNIFORM ? scalar_for(widener, value) : base_for(widener, value, shape.exact);
}

LLVMValueRef build_affine_lane(struct widener *widener, LLVMValueRef value, LLVMValueRef lane) {
    struct job *job = widener->job;
    struct shape shape = shape_of(widener->analysis, value);
    LLVMValueRef scalar = scalar_for(widener, value);
    if (shape.kind == UNIFORM) return scalar;
    lane = LLVMBuildZExt(widener->builder, lane, integer_type(job, 64), "");
    LLVMValueRef offset = LLVMBuildMul(widener->builder, lane, integer(job, 64, shape.stride), "");
    if (!integer_bits(value)) return build_byte_offset(job, scalar, offset);
    return LLVMBuildTruncOrBitCast(widener->builder, LLVMBuildAdd(widener->builder, scalar, offset, ""),
                                   LLVMTypeOf(value), "");
}

LLVMValueRef build_copy(struct widener *widener, LLVMValueRef instruction, const LLVMValueRef *operands) {
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, operands && operands[i] ? operands[i] : scalar_for(widener, LLVMGetOperand(copy, i)));
    LLVMInsertIntoBuilder(widener->builder, copy);
    return copy;
}
