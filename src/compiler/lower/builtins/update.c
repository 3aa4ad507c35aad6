// Computes relaxed atomic accesses. Each is LLVM's instruction, unless the back end has a better way.
#include "compiler/lower/builtins/update.h"

// The name of LLVM's default scope, the whole system, is empty.
static unsigned scope_of(const struct atomic_object *object) {
    const char *name = object->is_for_all_devices ? "" : backend_of(object->body->job)->device_scope;
    return LLVMGetSyncScopeID(object->body->job->context, name, strlen(name));
}

static LLVMValueRef make_atomic(const struct atomic_object *object, LLVMValueRef access) {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetAtomicSyncScopeID(access, scope_of(object));
    return access;
}

LLVMValueRef build_atomic_load(const struct atomic_object *object) {
    LLVMValueRef load = LLVMBuildLoad2(object->body->builder, integers_like(object->type), object->address, "");
    return value_of(object, make_atomic(object, load));
}

void build_atomic_store(const struct atomic_object *object, LLVMValueRef value) {
    make_atomic(object, LLVMBuildStore(object->body->builder, bits_of(object, value), object->address));
}

LLVMValueRef build_compare_exchange(const struct atomic_object *object, LLVMValueRef expected, LLVMValueRef desired) {
    expected = bits_of(object, expected);
    return LLVMBuildAtomicCmpXchgSyncScope(object->body->builder, object->address, expected, bits_of(object, desired),
                                           LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, scope_of(object));
}

// ---- As a loop ----

static LLVMValueRef build_new_value(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                                    LLVMValueRef operand) {
    if (operation == LLVMAtomicRMWBinOpXchg) return operand;
    if (operation == LLVMAtomicRMWBinOpFAdd) return LLVMBuildFAdd(builder, old, operand, "");
    LLVMRealPredicate beats = operation == LLVMAtomicRMWBinOpFMin ? LLVMRealOLT : LLVMRealOGT;
    LLVMValueRef wins = LLVMBuildFCmp(builder, beats, operand, old, "");
    LLVMValueRef old_is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, old, old, "");
    return LLVMBuildSelect(builder, LLVMBuildOr(builder, wins, old_is_nan, ""), operand, old, "");
}

// Most minima and maxima change nothing, nor does adding zero. By only reading, they do not contend.
LLVMValueRef update_in_loop(const struct atomic_object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    const struct body *body = object->body;
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef first = bits_of(object, build_atomic_load(object));
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef compute = add_block(body, "compute"), write = add_block(body, "write");
    LLVMBasicBlockRef done = add_block(body, "done");
    LLVMBuildBr(builder, compute);

    LLVMPositionBuilderAtEnd(builder, compute);
    LLVMValueRef old = LLVMBuildPhi(builder, LLVMTypeOf(first), "old");
    LLVMValueRef desired = bits_of(object, build_new_value(builder, operation, value_of(object, old), operand));
    LLVMValueRef is_same = LLVMBuildICmp(builder, LLVMIntEQ, desired, old, "");
    LLVMBuildCondBr(builder, LLVMBuildAnd(builder, is_same, object->may_skip, ""), done, write);

    LLVMPositionBuilderAtEnd(builder, write);
    LLVMValueRef outcome = build_compare_exchange(object, old, desired);
    LLVMValueRef seen = LLVMBuildExtractValue(builder, outcome, 0, "");
    LLVMAddIncoming(old, (LLVMValueRef[]){first, seen}, (LLVMBasicBlockRef[]){entry, write}, 2);
    LLVMBuildCondBr(builder, LLVMBuildExtractValue(builder, outcome, 1, ""), done, compute);

    LLVMPositionBuilderAtEnd(builder, done);
    return value_of(object, old);
}

// ---- As one instruction ----

LLVMValueRef update_at_once(const struct atomic_object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    return LLVMBuildAtomicRMWSyncScope(object->body->builder, operation, object->address, operand,
                                       LLVMAtomicOrderingMonotonic, scope_of(object));
}

LLVMValueRef build_atomic_update(const struct atomic_object *object, LLVMAtomicRMWBinOp operation,
                                 LLVMValueRef operand) {
    if (operation == LLVMAtomicRMWBinOpFMin || operation == LLVMAtomicRMWBinOpFMax)
        return update_in_loop(object, operation, operand);
    return (backend_of(object->body->job)->build_atomic_update ?: update_at_once)(object, operation, operand);
}
