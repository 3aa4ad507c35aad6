// Computes relaxed atomic accesses. Each is LLVM's instruction, unless that would be wrong or slow on the target.
#include "compiler/lower/builtins/update.h"

// The GPU's atomic addition flushes subnormal floats. From this size of operand on, a subnormal object is too small to
// change the sum, and a sum that is not zero is normal.
#define SMALLEST_SAFE_ADDEND 0x1p-100

// The name of LLVM's default scope, the whole system, is empty. x86-64 has no other.
static unsigned scope_of(const struct object *object) {
    const char *name = is_gpu(object->body) && !object->is_for_all_devices ? "device" : "";
    return LLVMGetSyncScopeID(object->body->job->context, name, strlen(name));
}

static LLVMValueRef make_atomic(const struct object *object, LLVMValueRef access) {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetAtomicSyncScopeID(access, scope_of(object));
    return access;
}

static LLVMValueRef bits_of(const struct object *object, LLVMValueRef value) {
    return LLVMBuildBitCast(object->body->builder, value, integers_like(object->type), "");
}

static LLVMValueRef value_of(const struct object *object, LLVMValueRef bits) {
    return LLVMBuildBitCast(object->body->builder, bits, object->type, "");
}

LLVMValueRef build_atomic_load(const struct object *object) {
    LLVMValueRef load = LLVMBuildLoad2(object->body->builder, integers_like(object->type), object->address, "");
    return value_of(object, make_atomic(object, load));
}

void build_atomic_store(const struct object *object, LLVMValueRef value) {
    make_atomic(object, LLVMBuildStore(object->body->builder, bits_of(object, value), object->address));
}

LLVMValueRef build_compare_exchange(const struct object *object, LLVMValueRef expected, LLVMValueRef desired) {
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
static LLVMValueRef update_in_loop(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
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

static const char *const PTX_OPERATIONS[] = {
    [LLVMAtomicRMWBinOpXchg] = "exch.b", [LLVMAtomicRMWBinOpAdd] = "add.u",  [LLVMAtomicRMWBinOpFAdd] = "add.f",
    [LLVMAtomicRMWBinOpAnd] = "and.b",   [LLVMAtomicRMWBinOpOr] = "or.b",    [LLVMAtomicRMWBinOpXor] = "xor.b",
    [LLVMAtomicRMWBinOpMin] = "min.s",   [LLVMAtomicRMWBinOpUMin] = "min.u", [LLVMAtomicRMWBinOpMax] = "max.s",
    [LLVMAtomicRMWBinOpUMax] = "max.u",
};

// LLVM leaves the scope out of every `atom` but a compare-exchange, and PTX then takes it to be the device.
static LLVMValueRef update_in_system(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    struct job *job = object->body->job;
    unsigned bits = element_bits(object->type);
    if (bits == 16) return update_in_loop(object, operation, operand);
    const char *text = job_format(job, "atom.sys.%s%u $0, [$1], $2;", PTX_OPERATIONS[operation], bits);
    const char *constraints = bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
    LLVMTypeRef parameters[] = {pointer_type(job, ADDRESS_PRIVATE), integers_like(object->type)};
    LLVMTypeRef type = LLVMFunctionType(parameters[1], parameters, COUNT_OF(parameters), false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                                             LLVMInlineAsmDialectATT, false);
    LLVMValueRef arguments[] = {LLVMBuildPointerCast(job->builder, object->address, parameters[0], ""),
                                bits_of(object, operand)};
    return value_of(object, LLVMBuildCall2(job->builder, type, assembly, arguments, COUNT_OF(arguments), ""));
}

static LLVMValueRef update_at_once(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    if (object->is_for_all_devices) return update_in_system(object, operation, operand);
    return LLVMBuildAtomicRMWSyncScope(object->body->builder, operation, object->address, operand,
                                       LLVMAtomicOrderingMonotonic, scope_of(object));
}

// ---- Choosing ----

static LLVMValueRef add_floats_on_gpu(const struct object *object, LLVMValueRef operand) {
    const struct body *body = object->body;
    LLVMValueRef size = build_overloaded(body, "llvm.fabs", &operand, 1);
    LLVMValueRef limit = real_constant(object->type, SMALLEST_SAFE_ADDEND);
    struct choice choice = begin_choice(body, LLVMBuildFCmp(body->builder, LLVMRealOLT, size, limit, ""));
    begin_otherwise(&choice, update_in_loop(object, LLVMAtomicRMWBinOpFAdd, operand));
    return end_choice(&choice, update_at_once(object, LLVMAtomicRMWBinOpFAdd, operand));
}

static LLVMValueRef update_on_gpu(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    LLVMBuilderRef builder = object->body->builder;
    if (operation == LLVMAtomicRMWBinOpSub) // PTX has no atomic subtraction
        return update_on_gpu(object, LLVMAtomicRMWBinOpAdd, LLVMBuildNeg(builder, operand, ""));
    if (operation == LLVMAtomicRMWBinOpFSub)
        return update_on_gpu(object, LLVMAtomicRMWBinOpFAdd, LLVMBuildFNeg(builder, operand, ""));
    bool flushes = operation == LLVMAtomicRMWBinOpFAdd && element_bits(object->type) == 32 &&
                   !is_pointer_in(object->address, ADDRESS_LOCAL);
    return flushes ? add_floats_on_gpu(object, operand) : update_at_once(object, operation, operand);
}

LLVMValueRef build_atomic_update(const struct object *object, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    if (operation == LLVMAtomicRMWBinOpFMin || operation == LLVMAtomicRMWBinOpFMax)
        return update_in_loop(object, operation, operand);
    return (is_gpu(object->body) ? update_on_gpu : update_at_once)(object, operation, operand);
}
