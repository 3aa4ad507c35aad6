// Computes async_work_group_copy, async_work_group_strided_copy and prefetch.
//
// The work-items share out the elements and copy them at once, so that wait_group_events is just a barrier.
#include "compiler/lower/builtins/family.h"

static bool is_named(const struct signature *signature, const char *name, const char *pattern) {
    return strcmp(signature->name, name) == 0 && signature_fits(signature, pattern);
}

static bool is_prefetch(const struct signature *signature) { return is_named(signature, "prefetch", "pi"); }
static bool is_strided(const struct signature *signature) {
    return is_named(signature, "async_work_group_strided_copy", "ppi=N");
}

static bool has(const struct signature *signature) {
    return is_named(signature, "async_work_group_copy", "ppiN") || is_strided(signature) || is_prefetch(signature);
}

// The stride is that of the side in global memory.
static LLVMValueRef element_address(const struct body *body, LLVMTypeRef type, LLVMValueRef base, LLVMValueRef index) {
    if (is_strided(body->signature) && LLVMGetPointerAddressSpace(LLVMTypeOf(base)) == ADDRESS_GLOBAL)
        index = LLVMBuildMul(body->builder, index, body->arguments[3], "");
    return LLVMBuildGEP2(body->builder, type, base, &index, 1, "");
}

static void copy_element(const struct body *body, LLVMValueRef index) {
    struct parameter element = body->signature->parameters[0];
    if (element.width == 3) element.width = 4; // as the specification says
    LLVMTypeRef type = type_of_parameter(body->job->context, &element);
    LLVMValueRef value =
        LLVMBuildLoad2(body->builder, type, element_address(body, type, body->arguments[1], index), "");
    LLVMBuildStore(body->builder, value, element_address(body, type, body->arguments[0], index));
}

static LLVMValueRef build(const struct body *body) {
    if (is_prefetch(body->signature)) return NULL; // a hint, and both devices' caches do as well without it

    LLVMBuilderRef builder = body->builder;
    LLVMValueRef first = build_call_to(body->job, stored_function(body->job, "__item_in_group"), NULL, 0);
    LLVMValueRef step = build_call_to(body->job, stored_function(body->job, "__items_in_group"), NULL, 0);
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef test = add_block(body, "test");
    LLVMBasicBlockRef copy = add_block(body, "copy");
    LLVMBasicBlockRef done = add_block(body, "done");
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, test);
    LLVMValueRef index = LLVMBuildPhi(builder, LLVMTypeOf(first), "index");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, index, body->arguments[2], ""), copy, done);

    LLVMPositionBuilderAtEnd(builder, copy);
    copy_element(body, index);
    LLVMValueRef next = LLVMBuildAdd(builder, index, step, "");
    LLVMAddIncoming(index, (LLVMValueRef[]){first, next}, (LLVMBasicBlockRef[]){entry, copy}, 2);
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, done);
    return body->arguments[body->signature->count - 1];
}

const struct family copy_family = {has, build};
