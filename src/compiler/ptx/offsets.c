// Brings the constants in an index to its top, where the back end finds them and makes them offsets of one address.
//
// Known sizes make LLVM write many additions as `or`, and unrolling leaves constants inside multiplications. Each copy
// of a loop's access would then keep an address of its own.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

enum { MOST_DEPTH = 4 };

// A sum that does not wrap.
struct index {
    LLVMValueRef variable;
    uint64_t constant;
};

static bool is_exact(LLVMValueRef value, LLVMOpcode opcode) {
    if (!LLVMIsAInstruction(value)) return false;
    if (opcode == LLVMAdd && LLVMGetInstructionOpcode(value) == LLVMOr) return LLVMGetIsDisjoint(value);
    return LLVMGetInstructionOpcode(value) == opcode && LLVMGetNUW(value);
}

// It builds nothing unless it finds a constant.
static struct index split(struct job *job, LLVMValueRef value, int depth) {
    struct index whole = {value};
    bool is_sum = is_exact(value, LLVMAdd), is_shift = is_exact(value, LLVMShl);
    if (depth == MOST_DEPTH || !(is_sum || is_shift || is_exact(value, LLVMMul))) return whole;
    LLVMValueRef second = LLVMGetOperand(value, 1);
    if (!LLVMIsAConstantInt(second)) {
        if (!is_sum) return whole;
        struct index left = split(job, LLVMGetOperand(value, 0), depth + 1), right = split(job, second, depth + 1);
        if (!left.constant && !right.constant) return whole;
        return (struct index){LLVMBuildNUWAdd(job->builder, left.variable, right.variable, ""),
                              left.constant + right.constant};
    }
    struct index first = split(job, LLVMGetOperand(value, 0), depth + 1);
    uint64_t number = LLVMConstIntGetZExtValue(second);
    if (is_sum) return (struct index){first.variable, first.constant + number};
    if (!first.constant) return whole;
    if (is_shift) number = UINT64_C(1) << number % 32;
    return (struct index){LLVMBuildNUWMul(job->builder, first.variable, integer(job, 32, number), ""),
                          first.constant * number};
}

static void expose(struct job *job, LLVMValueRef address) {
    if (!LLVMIsAGetElementPtrInst(address) || !is_pointer_in(address, ADDRESS_GLOBAL)) return;
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef wide = LLVMGetOperand(address, i);
        if (!LLVMIsAZExtInst(wide) || integer_bits(LLVMGetOperand(wide, 0)) != 32) continue;
        build_before(job, address);
        struct index index = split(job, LLVMGetOperand(wide, 0), 0);
        if (!index.constant) continue;
        LLVMValueRef variable = LLVMBuildZExt(job->builder, index.variable, LLVMTypeOf(wide), "");
        LLVMValueRef constant = LLVMConstInt(LLVMTypeOf(wide), index.constant, false);
        LLVMSetOperand(address, i, LLVMBuildAdd(job->builder, variable, constant, ""));
    }
}

void ptx_expose_offsets(struct job *job, LLVMValueRef entry) {
    visit_instructions(job, expose);
    job_run_function_passes(job, entry, "early-cse");
}
