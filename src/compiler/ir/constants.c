#include "compiler/ir/constants.h"

#include "compiler/ir/map.h"
#include "compiler/llvm/edit.h"

struct expander {
    struct job *job;
    address_builder *build;
    void *data;
    struct map done; // what each constant became, which may be itself
};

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
    job_fail(job, NULL, "the address of a variable is used in an unsupported constant expression");
}

static LLVMValueRef expand(struct expander *expander, LLVMValueRef value);

static LLVMValueRef expand_operands(struct expander *expander, LLVMValueRef constant) {
    struct job *job = expander->job;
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
    bool is_variable = LLVMIsAGlobalVariable(value);
    bool is_compound = LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) && LLVMGetNumOperands(value);
    if (!is_variable && !is_compound) return value;
    LLVMValueRef expanded = map_get(&expander->done, value);
    if (expanded) return expanded;
    expanded = is_variable ? expander->build(expander->job, value, expander->data) : expand_operands(expander, value);
    map_put(&expander->done, value, expanded);
    return expanded;
}

bool replace_addresses(struct job *job, LLVMValueRef function, address_builder *build, void *data) {
    struct expander expander = {job, build, data, {job}};
    bool changed = false;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
                LLVMValueRef operand = LLVMGetOperand(instruction, i), expanded = expand(&expander, operand);
                if (expanded == operand) continue;
                LLVMSetOperand(instruction, i, expanded);
                changed = true;
            }
        }
    }
    return changed;
}
