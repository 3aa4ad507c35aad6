// Makes integer division defined for every divisor.
//
// OpenCL gives an unspecified value for a divisor of 0 and for MIN / -1. To LLVM they are undefined behaviour, which
// deletes the code around them, and on some processors they trap. So 0 and -1 become 1, and the quotient is negated for
// -1. The test leaves the dividend out, so that it can leave a loop, or stay scalar, whenever the divisor can.
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

// Where division never traps, the guard is needed only to satisfy LLVM. It is made to depend on a `false` that only the
// device's assembler can see through, which then removes it.
static LLVMValueRef where_needed(struct job *job, LLVMValueRef condition) {
    if (!backend_of(job)->build_hidden_false) return condition;
    LLVMValueRef never = backend_of(job)->build_hidden_false(job);
    if (is_vector(LLVMTypeOf(condition))) never = build_broadcast(job, never, LLVMGetVectorSize(LLVMTypeOf(condition)));
    return LLVMBuildAnd(job->builder, condition, never, "");
}

static void negate_for_minus_one(struct job *job, LLVMValueRef division, LLVMValueRef is_minus_one) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef dividend = LLVMGetOperand(division, 0);
    LLVMValueRef quotient = LLVMBuildSDiv(builder, dividend, LLVMGetOperand(division, 1), "");
    LLVMValueRef negated = LLVMBuildNeg(builder, dividend, "");
    replace_instruction(division, LLVMBuildSelect(builder, where_needed(job, is_minus_one), negated, quotient, ""));
}

static void guard_division(struct job *job, LLVMValueRef division) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    if (!is_integer_division(division)) return;

    LLVMBuilderRef builder = job->builder;
    build_before(job, division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(divisor);
    if (!LLVMIsAConstantInt(divisor) && !LLVMIsAConstantDataVector(divisor)) // it may be uninitialised
        divisor = LLVMBuildFreeze(builder, divisor, "");
    LLVMValueRef is_unsafe = LLVMBuildIsNull(builder, divisor, "");
    LLVMValueRef is_minus_one =
        is_signed ? LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstAllOnes(type), "") : NULL;
    if (is_signed) is_unsafe = LLVMBuildOr(builder, is_unsafe, is_minus_one, "");
    if (LLVMIsNull(is_unsafe)) return;

    LLVMValueRef one = LLVMConstNeg(LLVMConstAllOnes(type));
    LLVMSetOperand(division, 1, LLVMBuildSelect(builder, where_needed(job, is_unsafe), one, divisor, ""));
    if (opcode == LLVMSDiv) negate_for_minus_one(job, division, is_minus_one);
}

void guard_divisions(struct job *job) { visit_instructions(job, guard_division); }
