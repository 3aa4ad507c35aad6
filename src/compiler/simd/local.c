// Moves `local` variables into group memory. Their addresses stop being constants, so each constant expression that
// names one becomes instructions, at the start of the work-item.
//
// This follows the scalar optimisations, which can tell globals apart better than offsets into one block.
#include "compiler/simd/simd.h"

struct expander {
    struct simd_kernel *kernel;
    struct map done; // what each constant became, which may be itself
};

static LLVMValueRef move_variable(struct simd_kernel *kernel, LLVMValueRef variable) {
    struct job *job = kernel->job;
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    size_t alignment = max_size(LLVMGetAlignment(variable), alignment_of_type(job, type));
    size_t offset = reserve(job, &kernel->group_memory, size_of_type(job, type), alignment);
    LLVMValueRef base = LLVMGetParam(kernel->item, PARAMETER_GROUP_MEMORY);
    base = LLVMBuildAddrSpaceCast(job->builder, base, LLVMTypeOf(variable), "");
    return build_field_address(job, base, offset);
}

static LLVMValueRef build_aggregate(struct job *job, LLVMTypeRef type, LLVMValueRef *elements, unsigned count) {
    LLVMValueRef aggregate = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; i++) {
        if (is_vector(type))
            aggregate = LLVMBuildInsertElement(job->builder, aggregate, elements[i], integer(job, 32, i), "");
        else
            aggregate = LLVMBuildInsertValue(job->builder, aggregate, elements[i], i, "");
    }
    return aggregate;
}

static LLVMValueRef build_like(struct job *job, LLVMValueRef constant, LLVMValueRef *operands, unsigned count) {
    if (!LLVMIsAConstantExpr(constant)) return build_aggregate(job, LLVMTypeOf(constant), operands, count);
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(job->builder, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1, count - 1,
                             "");
    if (count == 1) return LLVMBuildCast(job->builder, opcode, operands[0], LLVMTypeOf(constant), "");
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor)
        return LLVMBuildBinOp(job->builder, opcode, operands[0], operands[1], "");
    job_fail(job, NULL, "the address of a local variable is used in an unsupported constant expression");
}

static LLVMValueRef expand(struct expander *expander, LLVMValueRef value);

static LLVMValueRef expand_operands(struct expander *expander, LLVMValueRef constant) {
    struct job *job = expander->kernel->job;
    unsigned count = LLVMGetNumOperands(constant);
    LLVMValueRef *operands = job_allocate(job, count, sizeof *operands);
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = expand(expander, LLVMGetOperand(constant, i));
        changed |= operands[i] != LLVMGetOperand(constant, i);
    }
    return changed ? build_like(job, constant, operands, count) : constant;
}

static LLVMValueRef expand(struct expander *expander, LLVMValueRef value) {
    bool is_local = LLVMIsAGlobalVariable(value) && is_pointer_in(value, ADDRESS_LOCAL);
    bool is_compound = LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) && LLVMGetNumOperands(value);
    if (!is_local && !is_compound) return value;
    LLVMValueRef expanded = map_get(&expander->done, value);
    if (expanded) return expanded;
    expanded = is_local ? move_variable(expander->kernel, value) : expand_operands(expander, value);
    map_put(&expander->done, value, expanded);
    return expanded;
}

void place_local_variables(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    struct expander expander = {kernel, {job}};
    position_at_start(job, LLVMGetEntryBasicBlock(kernel->item));
    FOR_EACH_BLOCK (block, kernel->item)
        FOR_EACH_INSTRUCTION (instruction, block)
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                LLVMSetOperand(instruction, i, expand(&expander, LLVMGetOperand(instruction, i)));
}
