// Answers the tests of where a generic pointer leads: at once if its origin is in sight, and otherwise by asking the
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
