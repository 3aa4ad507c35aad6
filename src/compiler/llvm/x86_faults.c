// Keeps clear of a fault in LLVM 22's X86 back end. Where AVX-512 has no permutation of bytes, it builds one from other
// shuffles, and for some masks with undefined elements goes round in a cycle for ever. Those shuffles are done on
// words.
#include "compiler/simd/simd.h"

enum { REGISTER_BYTES = 64 };

static bool is_at_risk(struct job *job, LLVMValueRef instruction) {
    if (!LLVMIsAShuffleVectorInst(instruction) || scalar_of(LLVMTypeOf(instruction)) != integer_type(job, 8))
        return false;
    unsigned count = LLVMGetNumMaskElements(instruction);
    if (min_size(count, component_count(LLVMTypeOf(LLVMGetOperand(instruction, 0)))) < REGISTER_BYTES) return false;
    bool has_gap = false, moves = false;
    for (unsigned i = 0; i < count; i++) {
        int index = LLVMGetMaskValue(instruction, i);
        has_gap |= index < 0;
        moves |= index >= 0 && index != (int)i;
    }
    return has_gap && moves;
}

static LLVMValueRef build_words(struct job *job, LLVMValueRef bytes) {
    return LLVMBuildZExt(job->builder, bytes, LLVMVectorType(integer_type(job, 16), component_count(LLVMTypeOf(bytes))),
                         "");
}

static void shuffle_words(struct job *job, LLVMValueRef instruction) {
    if (!is_at_risk(job, instruction)) return;
    unsigned count = LLVMGetNumMaskElements(instruction);
    LLVMValueRef *mask = job_allocate(job, count, sizeof *mask);
    for (unsigned i = 0; i < count; i++) {
        int index = LLVMGetMaskValue(instruction, i);
        mask[i] = index < 0 ? LLVMGetPoison(integer_type(job, 32)) : integer(job, 32, index);
    }
    build_before(job, instruction);
    LLVMValueRef first = build_words(job, LLVMGetOperand(instruction, 0));
    LLVMValueRef second = build_words(job, LLVMGetOperand(instruction, 1));
    LLVMValueRef words = LLVMBuildShuffleVector(job->builder, first, second, LLVMConstVector(mask, count), "");
    replace_instruction(instruction, LLVMBuildTrunc(job->builder, words, LLVMTypeOf(instruction), ""));
}

void widen_byte_shuffles(struct job *job) {
    struct processor processor = processor_of(job);
    if (processor.has_mask_registers && !processor.permutes_bytes) visit_instructions(job, shuffle_words);
}
