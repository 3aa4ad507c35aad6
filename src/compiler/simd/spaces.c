// Lowers what depends on the address space that a pointer leads to.
//
// It answers the tests of where a generic pointer leads: at once if its origin is in sight, and otherwise by asking the
// runtime, which knows the ranges of addresses.
#include "compiler/simd/simd.h"

static LLVMValueRef build_space(struct job *job, LLVMValueRef pointer) {
    LLVMValueRef origin = base_of_pointer(pointer);
    if (LLVMIsAAllocaInst(origin)) return integer(job, 32, SPACE_PRIVATE);
    if (is_pointer_in(origin, ADDRESS_GLOBAL)) return integer(job, 32, SPACE_GLOBAL);
    if (is_pointer_in(origin, ADDRESS_LOCAL)) return integer(job, 32, SPACE_LOCAL);
    LLVMValueRef call = build_external_call(job, SPACE_ROUTINE, integer_type(job, 32), &pointer, 1);
    mark_pure(job, called_function(call));
    return call;
}

static void answer(struct job *job, const char *name, enum memory_space space) {
    LLVMValueRef test = LLVMGetNamedFunction(job->module, name);
    if (!test) return;
    FOR_EACH_USE (use, test) {
        LLVMValueRef call = LLVMGetUser(use);
        build_before(job, call);
        LLVMValueRef found = build_space(job, LLVMGetOperand(call, 0));
        replace_instruction(call, LLVMBuildICmp(job->builder, LLVMIntEQ, found, integer(job, 32, space), ""));
    }
}

void answer_space_tests(struct job *job) {
    answer(job, TEST_FOR_GLOBAL, SPACE_GLOBAL);
    answer(job, TEST_FOR_LOCAL, SPACE_LOCAL);
}

// ---- Fences and atomics ----
//
// Lowers fences, and atomic operations on local memory. One thread runs a whole work-group, and an atomic
// operation for one lane at a time, so local memory needs neither locks nor fences of the processor.

static void lower_fence(struct job *job, LLVMValueRef call) {
    LLVMValueRef flags = LLVMIsAConstantInt(LLVMGetOperand(call, 0));
    bool is_within_thread = flags && !(LLVMConstIntGetZExtValue(flags) & GLOBAL_MEM_FENCE);
    build_before(job, call);
    LLVMBuildFence(job->builder, LLVMAtomicOrderingSequentiallyConsistent, is_within_thread, "");
    LLVMInstructionEraseFromParent(call);
}

static LLVMValueRef build_choice(LLVMBuilderRef builder, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, predicate, a, b, ""), a, b, "");
}

// Null for an operation that OpenCL does not have, which then stays atomic.
static LLVMValueRef build_update(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                                 LLVMValueRef operand) {
    switch (operation) {
    case LLVMAtomicRMWBinOpXchg: return operand;
    case LLVMAtomicRMWBinOpAdd: return LLVMBuildAdd(builder, old, operand, "");
    case LLVMAtomicRMWBinOpSub: return LLVMBuildSub(builder, old, operand, "");
    case LLVMAtomicRMWBinOpFAdd: return LLVMBuildFAdd(builder, old, operand, "");
    case LLVMAtomicRMWBinOpFSub: return LLVMBuildFSub(builder, old, operand, "");
    case LLVMAtomicRMWBinOpAnd: return LLVMBuildAnd(builder, old, operand, "");
    case LLVMAtomicRMWBinOpOr: return LLVMBuildOr(builder, old, operand, "");
    case LLVMAtomicRMWBinOpXor: return LLVMBuildXor(builder, old, operand, "");
    case LLVMAtomicRMWBinOpMax: return build_choice(builder, LLVMIntSGT, old, operand);
    case LLVMAtomicRMWBinOpMin: return build_choice(builder, LLVMIntSLT, old, operand);
    case LLVMAtomicRMWBinOpUMax: return build_choice(builder, LLVMIntUGT, old, operand);
    case LLVMAtomicRMWBinOpUMin: return build_choice(builder, LLVMIntULT, old, operand);
    default: return NULL;
    }
}

static void lower_update(LLVMBuilderRef builder, LLVMValueRef atomic) {
    LLVMValueRef address = LLVMGetOperand(atomic, 0);
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(atomic), address, "");
    LLVMValueRef updated = build_update(builder, LLVMGetAtomicRMWBinOp(atomic), old, LLVMGetOperand(atomic, 1));
    if (!updated) return;
    LLVMBuildStore(builder, updated, address);
    replace_instruction(atomic, old);
}

static void lower_compare_exchange(LLVMBuilderRef builder, LLVMValueRef atomic) {
    LLVMValueRef address = LLVMGetOperand(atomic, 0), expected = LLVMGetOperand(atomic, 1);
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(expected), address, "");
    LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, old, expected, "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, matches, LLVMGetOperand(atomic, 2), old, ""), address);
    LLVMValueRef result = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
    replace_instruction(atomic, LLVMBuildInsertValue(builder, result, matches, 1, ""));
}

static void lower_if_local(LLVMBuilderRef builder, LLVMValueRef instruction) {
    if (!LLVMIsAAtomicRMWInst(instruction) && !LLVMIsAAtomicCmpXchgInst(instruction)) return;
    if (!is_pointer_in(LLVMGetOperand(instruction, 0), ADDRESS_LOCAL)) return;
    LLVMPositionBuilderBefore(builder, instruction);
    if (LLVMIsAAtomicRMWInst(instruction))
        lower_update(builder, instruction);
    else
        lower_compare_exchange(builder, instruction);
}

void lower_fences(struct job *job) {
    LLVMValueRef fence = LLVMGetNamedFunction(job->module, PLACEHOLDER_FENCE);
    if (fence)
        FOR_EACH_USE (use, fence) lower_fence(job, LLVMGetUser(use));
}

void lower_local_atomics(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) lower_if_local(job->builder, instruction);
}
