// Expands large copies and fills of known size into loops over the widest aligned words.
//
// They come from assigning structs and initialising private arrays, and the back end would move a byte at a time.
#include "compiler/ir/graph.h"
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

enum {
    MAX_INLINE_SIZE = 64, // the back end expands those up to this size well
    MAX_WORD_SIZE = 16,
};

enum { DESTINATION, SOURCE, SIZE, IS_VOLATILE }; // the operands; a fill's source is its byte

static size_t alignment_of(LLVMValueRef call, unsigned operand) {
    LLVMAttributeRef alignment = get_attribute(call, operand + 1, "align");
    return alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
}

static LLVMTypeRef word_type(struct job *job, size_t size) {
    return size > 4 ? LLVMVectorType(integer_type(job, 32), size / 4) : integer_type(job, 8 * size);
}

static LLVMValueRef build_address(struct job *job, LLVMValueRef call, unsigned operand, LLVMValueRef offset) {
    return LLVMBuildInBoundsGEP2(job->builder, integer_type(job, 8), LLVMGetOperand(call, operand), &offset, 1, "");
}

static void move_word(struct job *job, LLVMValueRef call, LLVMValueRef offset, size_t size) {
    LLVMTypeRef type = word_type(job, size);
    LLVMValueRef word;
    if (LLVMIsAMemSetInst(call)) {
        word = LLVMBuildBitCast(job->builder, build_broadcast(job, LLVMGetOperand(call, SOURCE), size), type, "");
    } else {
        word = LLVMBuildLoad2(job->builder, type, build_address(job, call, SOURCE, offset), "");
        LLVMSetAlignment(word, size);
    }
    LLVMSetAlignment(LLVMBuildStore(job->builder, word, build_address(job, call, DESTINATION, offset)), size);
}

static void replace_with_loop(struct job *job, LLVMValueRef call, size_t size, size_t word_size) {
    split_block_after(job, call);
    LLVMValueRef jump = LLVMGetNextInstruction(call);
    LLVMBasicBlockRef after = LLVMGetSuccessor(jump, 0);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(job->context, after, "");
    LLVMSetSuccessor(jump, 0, loop);

    LLVMPositionBuilderAtEnd(job->builder, loop);
    LLVMValueRef offset = LLVMBuildPhi(job->builder, integer_type(job, 64), "");
    move_word(job, call, offset, word_size);
    LLVMValueRef next = LLVMBuildNUWAdd(job->builder, offset, integer(job, 64, word_size), "");
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, next, integer(job, 64, size), ""), loop,
                    after);
    LLVMAddIncoming(offset, (LLVMValueRef[]){integer(job, 64, 0), next},
                    (LLVMBasicBlockRef[]){LLVMGetInstructionParent(call), loop}, 2);
    LLVMInstructionEraseFromParent(call);
}

static bool expand(struct job *job, LLVMValueRef call) {
    if (!LLVMIsAConstantInt(LLVMGetOperand(call, SIZE)) || !LLVMIsNull(LLVMGetOperand(call, IS_VOLATILE))) return false;
    size_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(call, SIZE));
    size_t multiples = MAX_WORD_SIZE | size | alignment_of(call, DESTINATION);
    if (LLVMIsAMemCpyInst(call)) multiples |= alignment_of(call, SOURCE);
    size_t word_size = multiples & -multiples;
    if (size <= MAX_INLINE_SIZE || word_size == 1) return false;
    replace_with_loop(job, call, size, word_size);
    return true;
}

bool ptx_expand_copies(struct job *job) {
    bool expanded = false;
    FOR_EACH_FUNCTION (function, job->module) {
        if (!starts_with(value_name(function), "llvm.memcpy.") && !starts_with(value_name(function), "llvm.memset."))
            continue;
        FOR_EACH_USE (use, function) expanded |= expand(job, LLVMGetUser(use));
    }
    return expanded;
}
