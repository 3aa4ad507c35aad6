// Computes the half overloads of the stored functions, but for those that have their own in builtins/half.cl.
//
// Each is the float function, rounded once. A float has more than twice a half's digits, so that is correctly rounded
// wherever OpenCL asks for it, and little more than half an ulp off elsewhere.
#include "compiler/lower/builtins/family.h"

// Returns whether there were any halves.
static bool replace_halves(struct signature *signature) {
    bool found = false;
    for (struct parameter *type = signature->parameters; type < signature->parameters + signature->count; type++) {
        if (type->scalar != SCALAR_HALF) continue;
        type->scalar = SCALAR_FLOAT;
        found = true;
    }
    return found;
}

static bool has(const struct signature *signature) {
    struct signature of_floats = *signature;
    return replace_halves(&of_floats) && stored_family.has(&of_floats);
}

// Leaves integers as they are.
static LLVMValueRef round_to_halves(const struct body *body, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(scalar_of(type)) != LLVMFloatTypeKind) return value;
    return LLVMBuildFPTrunc(body->builder, value, type_like(type, SCALAR_HALF), "");
}

static LLVMValueRef build(const struct body *body) {
    LLVMBuilderRef builder = body->builder;
    struct signature of_floats = *body->signature;
    replace_halves(&of_floats);
    struct body inner = *body;
    inner.signature = &of_floats;
    inner.relaxed_math = false; // the options loosen the bounds of float alone

    for (unsigned i = 0; i < of_floats.count; i++) {
        if (body->signature->parameters[i].scalar != SCALAR_HALF) continue;
        LLVMTypeRef floats = type_of_parameter(body->job->context, &of_floats.parameters[i]);
        inner.arguments[i] = of_floats.parameters[i].is_pointer
                                 ? LLVMBuildAlloca(builder, floats, "floats")
                                 : LLVMBuildFPExt(builder, body->arguments[i], floats, "");
    }
    LLVMValueRef result = stored_family.build(&inner);

    unsigned last = of_floats.count - 1;
    LLVMValueRef output = LLVMIsAAllocaInst(inner.arguments[last]);
    if (output) {
        LLVMValueRef floats = LLVMBuildLoad2(builder, LLVMGetAllocatedType(output), output, "");
        LLVMBuildStore(builder, round_to_halves(body, floats), body->arguments[last]);
    }
    return round_to_halves(body, result);
}

const struct family half_family = {has, build};
