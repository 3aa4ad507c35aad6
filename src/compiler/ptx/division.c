// Selects div.full.f32 and sqrt.approx.f32, which handle subnormals and are within OpenCL's 2.5 and 3 ulp.
//
// LLVM would round both correctly, at several times the cost, and its own switch for this is process-wide.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bool flushes_denormals(struct job *job, LLVMValueRef instruction) {
    const char *mode = string_attribute(job, function_of(instruction), "denormal-fp-math-f32");
    return mode && starts_with(mode, "preserve-sign");
}

// Clang states the permitted error of each division in the source. One without it has to stay exact.
static bool has_tolerance(struct job *job, LLVMValueRef division) {
    return LLVMGetMetadata(division, metadata_kind(job, "fpmath"));
}

// LLVM makes a multiplication of that, which is exact.
static bool divides_by_power_of_two(LLVMValueRef divisor) {
    int exponent;
    return LLVMIsAConstantFP(divisor) &&
           fabs(frexp(LLVMConstRealGetDouble(divisor, &(LLVMBool){0}), &exponent)) == 0.5 &&
           abs(exponent) < FLT_MAX_EXP - 2;
}

static LLVMValueRef build_scalar(struct job *job, const char *intrinsic, LLVMValueRef *operands, unsigned count) {
    if (count == 2 && divides_by_power_of_two(operands[1]))
        return LLVMBuildFDiv(job->builder, operands[0], operands[1], "");
    LLVMValueRef call = build_intrinsic(job, intrinsic, NULL, operands, count);
    add_attribute(job, called_function(call), LLVMAttributeFunctionIndex, "speculatable", 0);
    return call;
}

static void replace_by_element(struct job *job, LLVMValueRef instruction, const char *intrinsic, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef operands[2] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, count - 1)};
    build_before(job, instruction);
    LLVMValueRef result = is_vector(type) ? LLVMGetPoison(type) : build_scalar(job, intrinsic, operands, count);
    for (unsigned i = 0; is_vector(type) && i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef index = integer(job, 32, i), elements[2];
        for (unsigned j = 0; j < count; j++)
            elements[j] = LLVMBuildExtractElement(job->builder, operands[j], index, "");
        LLVMValueRef element = build_scalar(job, intrinsic, elements, count);
        result = LLVMBuildInsertElement(job->builder, result, element, index, "");
    }
    replace_instruction(instruction, result);
}

static void relax(struct job *job, LLVMValueRef instruction) {
    if (LLVMGetTypeKind(scalar_of(LLVMTypeOf(instruction))) != LLVMFloatTypeKind) return;
    LLVMValueRef callee = called_function(instruction);
    bool is_root = callee && starts_with(value_name(callee), "llvm.sqrt.");
    bool is_division = LLVMGetInstructionOpcode(instruction) == LLVMFDiv && has_tolerance(job, instruction);
    if (!is_root && !is_division) return;
    if (LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc) return; // the back end has faster forms still
    bool flush = flushes_denormals(job, instruction);
    if (is_root)
        replace_by_element(job, instruction, flush ? "llvm.nvvm.sqrt.approx.ftz.f" : "llvm.nvvm.sqrt.approx.f", 1);
    else
        replace_by_element(job, instruction, flush ? "llvm.nvvm.div.full.ftz" : "llvm.nvvm.div.full", 2);
}

void ptx_relax_division(struct job *job) { visit_instructions(job, relax); }
