// Keeps clear of a fault in LLVM 22's X86 back end. It folds a truncation into an AVX-512 masked store, and, where it
// then sees a constant mask with one lane in a register, stores that lane untruncated, over its neighbours. So no
// masked store is left with a mask that it can see to be constant.
#include "compiler/simd/simd.h"

static LLVMValueRef build_hidden_true(struct job *job) {
    static const char CONSTRAINTS[] = "=r,0";
    LLVMTypeRef word = integer_type(job, 32), type = LLVMFunctionType(word, &word, 1, false);
    LLVMValueRef nothing =
        LLVMGetInlineAsm(type, "", 0, CONSTRAINTS, strlen(CONSTRAINTS), false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef one = LLVMBuildCall2(job->builder, type, nothing, &(LLVMValueRef){integer(job, 32, 1)}, 1, "");
    return LLVMBuildIsNotNull(job->builder, one, "");
}

static void hide_mask(struct job *job, LLVMValueRef instruction) {
    enum { MASK = 2 };
    if (!calls(instruction, "llvm.masked.store.")) return;
    LLVMValueRef mask = LLVMGetOperand(instruction, MASK);
    if (!LLVMIsAConstant(mask)) return;
    build_at_start(job, function_of(instruction));
    LLVMSetOperand(instruction, MASK,
                   LLVMBuildSelect(job->builder, build_hidden_true(job), mask, LLVMConstNull(LLVMTypeOf(mask)), ""));
}

void hide_constant_store_masks(struct job *job) {
    if (processor_of(job).has_mask_registers) visit_instructions(job, hide_mask);
}
