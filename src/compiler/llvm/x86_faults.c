// Keeps clear of faults in LLVM's X86 back end.
#include "compiler/simd/simd.h"

// ---- Shuffles of bytes ----
//
// Where AVX-512 has no permutation of bytes, it builds one from other
// shuffles, and for some masks with undefined elements goes round in a cycle for ever. Those shuffles are done on
// words.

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

// ---- Masked stores ----
//
// It folds a truncation into an AVX-512 masked store, and, where it
// then sees a constant mask with one lane in a register, stores that lane untruncated, over its neighbours. So no
// masked store is left with a mask that it can see to be constant.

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

// ---- Moves of masks ----
//
// It takes `kmovb` and its kin for plain copies, although it selects
// them to clear the upper bits of a mask. Where the source has been spilled, it reloads all bits in their place.
//
// The linker puts this function in the place of X86InstrInfo::isCopyInstrImpl: see src/CMakeLists.txt. It gives the
// answer of a back end that does not override that, so only LLVM's own COPY is a copy.

// std::optional<llvm::DestSourcePair>
struct possible_copy {
    const void *destination, *source;
    bool is_copy;
};

struct possible_copy find_copy(const void *back_end, const void *instruction) __asm__("__wrap_" COPY_TEST);

struct possible_copy find_copy(const void *back_end, const void *instruction) {
    (void)back_end, (void)instruction;
    return (struct possible_copy){0};
}
