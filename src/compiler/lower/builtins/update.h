// The relaxed atomic accesses from which the atomic functions are made.
#pragma once

#include "compiler/lower/builtins/family.h"

// The object that an atomic function's first argument points to.
struct atomic_object {
    const struct body *body;
    LLVMValueRef address;
    LLVMTypeRef type;
    bool is_for_all_devices; // rather than for this one
    LLVMValueRef may_skip;   // an i1: whether an update that changes nothing need not write
};

static inline LLVMValueRef bits_of(const struct atomic_object *object, LLVMValueRef value) {
    return LLVMBuildBitCast(object->body->builder, value, integers_like(object->type), "");
}

static inline LLVMValueRef value_of(const struct atomic_object *object, LLVMValueRef bits) {
    return LLVMBuildBitCast(object->body->builder, bits, object->type, "");
}

LLVMValueRef build_atomic_load(const struct atomic_object *object);
void build_atomic_store(const struct atomic_object *object, LLVMValueRef value);

// Compares bits. Returns the pair of the old ones and whether they were the expected ones.
LLVMValueRef build_compare_exchange(const struct atomic_object *object, LLVMValueRef expected, LLVMValueRef desired);

// Returns the old value.
LLVMValueRef build_atomic_update(const struct atomic_object *object, LLVMAtomicRMWBinOp operation,
                                 LLVMValueRef operand);

// The two ways to do that, for a back end to choose from. The first does exchanges, and operations on reals.
LLVMValueRef update_in_loop(const struct atomic_object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand);
LLVMValueRef update_at_once(const struct atomic_object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand);
