// The relaxed atomic accesses from which the atomic functions are made.
#pragma once

#include "compiler/lower/builtins/family.h"

// The object that an atomic function's first argument points to.
struct object {
    const struct body *body;
    LLVMValueRef address;
    LLVMTypeRef type;
    bool is_for_all_devices; // rather than for this one
    LLVMValueRef may_skip;   // an i1: whether an update that changes nothing need not write
};

LLVMValueRef build_atomic_load(const struct object *object);
void build_atomic_store(const struct object *object, LLVMValueRef value);

// Compares bits. Returns the pair of the old ones and whether they were the expected ones.
LLVMValueRef build_compare_exchange(const struct object *object, LLVMValueRef expected, LLVMValueRef desired);

// Returns the old value.
LLVMValueRef build_atomic_update(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand);
