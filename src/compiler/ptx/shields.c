// Keeps constants away from the instructions whose result on the GPU may differ from what a compiler would fold.
//
// Each operand passes through a shield: a call that LLVM cannot see through. Afterwards most operands turn out to vary
// anyway, and lose it. The others are combined with a zero from the launch_info, which ptxas cannot see through either.
#include "compiler/edit.h"
#include "compiler/ptx/steps.h"

#define SHIELD "__weft_shield"

enum { SEARCH_BUDGET = 200 }; // values looked at for one operand

// Parts of the names of intrinsics.
static const char *const APPROXIMATIONS[] = {".approx.",   ".div.full", "llvm.sqrt.", "llvm.exp2.",
                                             "llvm.log2.", "llvm.sin.", "llvm.cos.",  "llvm.tanh."};

static bool is_approximate(LLVMValueRef instruction) {
    // To LLVM, a conversion that is out of range has no value at all.
    if (LLVMIsAFPToSIInst(instruction) || LLVMIsAFPToUIInst(instruction)) return true;
    if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv)
        return LLVMGetFastMathFlags(instruction) & (LLVMFastMathApproxFunc | LLVMFastMathAllowReciprocal);
    if (!LLVMIsACallInst(instruction)) return false;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (LLVMIsAInlineAsm(callee)) return true;
    for (size_t i = 0; i < COUNT_OF(APPROXIMATIONS); i++)
        if (strstr(value_name(callee), APPROXIMATIONS[i])) return true;
    return false;
}

static int operand_count(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? (int)LLVMGetNumArgOperands(instruction) : LLVMGetNumOperands(instruction);
}

// What is known of a value. One that is computed from several is the greatest of those.
enum variation {
    CONSTANT,
    UNSURE, // unrolling could make it constant
    VARIES,
};

static bool is_constant_table(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer)) pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAConstant(pointer) && !is_pointer_in(pointer, ADDRESS_LOCAL);
}

static enum variation variation_of(LLVMValueRef value, int *budget) {
    if (LLVMIsAConstant(value)) return CONSTANT;
    if (LLVMIsAArgument(value) || calls(value, SPECIAL_REGISTER)) return VARIES;
    if (!LLVMIsAInstruction(value) || LLVMIsAPHINode(value) || LLVMIsAAllocaInst(value) || --*budget < 0) return UNSURE;
    enum variation variation = CONSTANT;
    if (LLVMIsALoadInst(value)) {
        LLVMValueRef pointer = LLVMGetOperand(value, 0);
        if (is_pointer_in(pointer, ADDRESS_GLOBAL) && !is_constant_table(pointer)) return VARIES;
        variation = UNSURE;
    }
    if (calls(value, LATE_CONSTANT) || (LLVMIsACallInst(value) && !operand_count(value))) return UNSURE;
    for (int i = 0; i < operand_count(value) && variation != VARIES; i++) {
        enum variation of_operand = variation_of(LLVMGetOperand(value, i), budget);
        if (of_operand > variation) variation = of_operand;
    }
    return variation;
}

static bool is_number(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(scalar_of(type));
    return kind == LLVMIntegerTypeKind || kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind ||
           kind == LLVMDoubleTypeKind;
}

static void shield_operands(struct job *job, LLVMValueRef instruction) {
    if (!is_approximate(instruction)) return;
    build_before(job, instruction);
    for (int i = 0; i < operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (is_number(LLVMTypeOf(operand)) && variation_of(operand, &(int){SEARCH_BUDGET}) != CONSTANT)
            LLVMSetOperand(instruction, i, build_opaque_copy(job, SHIELD, operand));
    }
}

void ptx_shield_approximations(struct job *job) { visit_instructions(job, shield_operands); }

// A function that stays a call has no launch_info. Its zero is the number of the block over the number of blocks.
static LLVMValueRef build_hidden_zero(struct job *job, LLVMValueRef function, LLVMValueRef entry) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef type = integer_type(job, 32);
    if (function != entry)
        return LLVMBuildUDiv(builder, build_special(job, "ctaid.x"), build_special(job, "nctaid.x"), "");
    LLVMValueRef address = build_field_address(job, LLVMGetLastParam(entry), offsetof(struct launch_info, zero));
    return LLVMBuildLoad2(builder, type, address, "");
}

static LLVMValueRef build_hidden(struct job *job, LLVMValueRef shield, LLVMValueRef entry) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef value = LLVMGetOperand(shield, 0);
    LLVMTypeRef type = LLVMTypeOf(value), bits = integer_type(job, bits_of_type(job, type));
    build_at_start(job, function_of(shield));
    LLVMValueRef zero = LLVMBuildIntCast2(builder, build_hidden_zero(job, function_of(shield), entry), bits, true, "");
    build_before(job, shield);
    LLVMValueRef hidden = LLVMBuildXor(builder, LLVMBuildBitCast(builder, value, bits, ""), zero, "");
    return LLVMBuildBitCast(builder, hidden, type, "");
}

void ptx_resolve_shields(struct job *job, LLVMValueRef entry) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!starts_with(value_name(function), SHIELD)) continue;
        FOR_EACH_USE (use, function) {
            LLVMValueRef shield = LLVMGetUser(use), value = LLVMGetOperand(shield, 0);
            bool varies = function_of(shield) == entry && variation_of(value, &(int){SEARCH_BUDGET}) == VARIES;
            replace_instruction(shield, varies ? value : build_hidden(job, shield, entry));
        }
        LLVMDeleteFunction(function);
    }
}
