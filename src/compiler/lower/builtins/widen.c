// Computes the vector form of a scalar function that has no branches, operation by operation.
#include "compiler/ir/map.h"
#include "compiler/lower/builtins/family.h"

// The intrinsics that work lane by lane. Arguments of another type than the first are flags, and stay scalar.
static const char *const LANEWISE[] = {
    "llvm.abs",      "llvm.ceil",       "llvm.copysign",   "llvm.ctlz",     "llvm.ctpop",    "llvm.cttz",
    "llvm.fabs",     "llvm.floor",      "llvm.fma",        "llvm.fmuladd",  "llvm.fshl",     "llvm.fshr",
    "llvm.rint",     "llvm.is.fpclass", "llvm.maxnum",     "llvm.minnum",   "llvm.smax",     "llvm.smin",
    "llvm.sqrt",     "llvm.trunc",      "llvm.umax",       "llvm.sadd.sat", "llvm.ssub.sat", "llvm.uadd.sat",
    "llvm.usub.sat", "llvm.umin",       "llvm.bitreverse",
};

enum { MAX_OPERANDS = 3 };

struct widening {
    const struct body *body;
    unsigned width;
    struct map vectors; // by scalar value
};

static const char *lanewise_intrinsic(LLVMValueRef instruction) {
    LLVMValueRef callee = called_function(instruction);
    unsigned id = callee ? LLVMGetIntrinsicID(callee) : 0;
    for (size_t i = 0; id && i < COUNT_OF(LANEWISE); i++)
        if (id == LLVMLookupIntrinsicID(LANEWISE[i], strlen(LANEWISE[i]))) return LANEWISE[i];
    return NULL;
}

static bool has_vector_form(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (component_count(LLVMTypeOf(instruction)) > 1) return false;
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           opcode == LLVMSelect || opcode == LLVMFNeg || opcode == LLVMFreeze || opcode == LLVMRet ||
           lanewise_intrinsic(instruction);
}

bool can_widen(LLVMValueRef function) {
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function))
        if (!has_vector_form(instruction)) return false;
    return true;
}

static LLVMValueRef vector_of(const struct widening *widening, LLVMValueRef scalar) {
    LLVMValueRef vector = map_get(&widening->vectors, scalar);
    return vector ? vector : build_broadcast(widening->body->job, scalar, widening->width);
}

static LLVMValueRef widen_call(const struct widening *widening, LLVMValueRef call) {
    LLVMValueRef arguments[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        bool is_flag = LLVMTypeOf(argument) != LLVMTypeOf(LLVMGetOperand(call, 0));
        arguments[i] = is_flag ? argument : vector_of(widening, argument);
    }
    return build_overloaded(widening->body, lanewise_intrinsic(call), arguments, LLVMGetNumArgOperands(call));
}

static LLVMValueRef widen(const struct widening *widening, LLVMValueRef instruction) {
    LLVMBuilderRef builder = widening->body->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMCall) return widen_call(widening, instruction);

    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        operands[i] = vector_of(widening, LLVMGetOperand(instruction, i));
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(builder, opcode, operands[0], LLVMVectorType(LLVMTypeOf(instruction), widening->width),
                             "");
    switch (opcode) {
    case LLVMICmp: return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMSelect: return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case LLVMFNeg: return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMFreeze: return LLVMBuildFreeze(builder, operands[0], "");
    case LLVMRet: return operands[0];
    default: return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
}

LLVMValueRef build_widened(const struct body *body, LLVMValueRef function, unsigned width) {
    struct widening widening = {body, width, {body->job}};
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef argument = body->arguments[i];
        if (component_count(LLVMTypeOf(argument)) == 1) argument = build_broadcast(body->job, argument, width);
        map_put(&widening.vectors, LLVMGetParam(function, i), argument);
    }
    LLVMValueRef vector = NULL;
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
        vector = widen(&widening, instruction);
        map_put(&widening.vectors, instruction, vector);
    }
    return vector;
}
