// Makes the null `local` pointer work. In PTX it is offset 0 of shared memory, where a variable may lie, and which does
// not convert to the generic null. Few kernels have one, and only those pay.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

// Clang writes it as a cast of the generic null.
static bool is_local_null(LLVMValueRef value) {
    if (!is_pointer_in(value, ADDRESS_LOCAL)) return false;
    bool is_cast = LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast;
    return LLVMIsAConstantPointerNull(is_cast ? LLVMGetOperand(value, 0) : value);
}

static bool has_local_null(LLVMValueRef instruction) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (is_local_null(LLVMGetOperand(instruction, i))) return true;
    return false;
}

bool ptx_uses_local_null(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (has_local_null(instruction)) return true;
    return false;
}

static void keep_null(struct job *job, LLVMValueRef instruction) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (is_local_null(LLVMGetOperand(instruction, i)))
            LLVMSetOperand(instruction, i, LLVMConstNull(pointer_type(job, ADDRESS_LOCAL)));
    LLVMValueRef cast = LLVMIsAAddrSpaceCastInst(instruction);
    if (!cast || !is_pointer_in(LLVMGetOperand(cast, 0), ADDRESS_LOCAL)) return;
    LLVMValueRef pointer = LLVMGetOperand(cast, 0);
    build_before(job, cast);
    LLVMValueRef generic = LLVMBuildAddrSpaceCast(job->builder, pointer, LLVMTypeOf(cast), "");
    LLVMValueRef is_null = LLVMBuildIsNull(job->builder, pointer, "");
    replace_instruction(cast, LLVMBuildSelect(job->builder, is_null, LLVMConstNull(LLVMTypeOf(cast)), generic, ""));
}

void ptx_convert_local_nulls(struct job *job) { visit_instructions(job, keep_null); }
