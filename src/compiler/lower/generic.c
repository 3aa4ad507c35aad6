// Defines the built-ins that ask where a generic pointer leads. They use the GPU's two tests, which the CPU replaces.
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

// Clang gives these no overloads.
static const char *const CONVERSIONS[] = {
    [ADDRESS_PRIVATE] = "__to_private", [ADDRESS_GLOBAL] = "__to_global", [ADDRESS_LOCAL] = "__to_local"};

// Null for any other function.
static LLVMTypeRef result_type(struct job *job, const char *name) {
    if (starts_with(name, "_Z9get_fenceP")) return integer_type(job, 32);
    for (size_t space = 0; space < COUNT_OF(CONVERSIONS); space++)
        if (CONVERSIONS[space] && !strcmp(name, CONVERSIONS[space])) return pointer_type(job, space);
    return NULL;
}

bool is_pointer_query(struct job *job, LLVMValueRef declaration) {
    LLVMTypeRef result = result_type(job, value_name(declaration)), generic = pointer_type(job, ADDRESS_PRIVATE);
    return result && LLVMGlobalGetValueType(declaration) == LLVMFunctionType(result, &generic, 1, false);
}

static LLVMValueRef build_test(struct job *job, LLVMValueRef pointer, enum address_space space) {
    if (space != ADDRESS_PRIVATE)
        return build_intrinsic(job, space == ADDRESS_LOCAL ? TEST_FOR_LOCAL : TEST_FOR_GLOBAL, NULL, &pointer, 1);
    LLVMValueRef is_local = build_test(job, pointer, ADDRESS_LOCAL);
    LLVMValueRef is_shared = LLVMBuildOr(job->builder, is_local, build_test(job, pointer, ADDRESS_GLOBAL), "");
    return LLVMBuildNot(job->builder, is_shared, "");
}

static LLVMValueRef build_answer(struct job *job, LLVMValueRef pointer, LLVMTypeRef type) {
    // get_fence has to name a valid fence, not the least one.
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind) return integer(job, 32, LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE);
    LLVMValueRef is_there = build_test(job, pointer, LLVMGetPointerAddressSpace(type));
    LLVMValueRef converted = LLVMBuildPointerCast(job->builder, pointer, type, "");
    return LLVMBuildSelect(job->builder, is_there, converted, LLVMConstNull(type), "");
}

void lower_pointer_queries(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!LLVMIsDeclaration(function) || !is_pointer_query(job, function)) continue;
        FOR_EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            build_before(job, call);
            replace_instruction(call, build_answer(job, LLVMGetOperand(call, 0), LLVMTypeOf(call)));
        }
    }
}
