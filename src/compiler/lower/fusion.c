// Decides each multiply-add that the source allowed to be fused, before any optimisation.
//
// LLVM may treat an `llvm.fmuladd` either way, depending on what it knows of the operands, and then two variants of a
// kernel would round differently. So it becomes an `llvm.fma` where the target has the instruction, and a
// multiplication and an addition where it has not.
#include "compiler/edit.h"
#include "compiler/lower/steps.h"

enum { FIRST_GPU_WITH_HALVES = 53 };

static bool has_fma(struct job *job, LLVMTypeRef type) {
    const struct target *target = job->target;
    bool of_halves = LLVMGetTypeKind(scalar_of(type)) == LLVMHalfTypeKind;
    if (target->architecture == ARCHITECTURE_NVPTX)
        return !of_halves || target->compute_capability >= FIRST_GPU_WITH_HALVES;
    return strstr(job_format(job, ",%s,", target->cpu_features), of_halves ? ",+avx512fp16," : ",+fma,");
}

static LLVMValueRef with_flags_of(LLVMValueRef call, LLVMValueRef result) {
    if (LLVMIsAInstruction(result)) LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(call));
    return result;
}

static void decide(struct job *job, LLVMValueRef call, bool fuse) {
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
    build_before(job, call);
    LLVMValueRef result;
    if (fuse) {
        result = build_intrinsic(job, "llvm.fma", LLVMTypeOf(call), operands, 3);
    } else {
        LLVMValueRef product = with_flags_of(call, LLVMBuildFMul(job->builder, operands[0], operands[1], ""));
        result = LLVMBuildFAdd(job->builder, product, operands[2], "");
    }
    replace_instruction(call, with_flags_of(call, result));
}

void fuse_multiply_adds(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!starts_with(value_name(function), "llvm.fmuladd.")) continue;
        bool fuse = has_fma(job, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
        FOR_EACH_USE (use, function) decide(job, LLVMGetUser(use), fuse);
    }
}
