// The instructions that PTX has for built-in functions and for division: the back end's hooks for lowering.
#include "compiler/lower/builtins/update.h"
#include "compiler/ptx/passes.h"

enum { FIRST_WITH_DP4A = 61 };

// ---- Atomics ----

// The GPU's atomic addition flushes subnormal floats. From this size of operand on, a subnormal object is too small to
// change the sum, and a sum that is not zero is normal.
#define SMALLEST_SAFE_ADDEND 0x1p-100

static const char *const PTX_OPERATIONS[] = {
    [LLVMAtomicRMWBinOpXchg] = "exch.b", [LLVMAtomicRMWBinOpAdd] = "add.u",  [LLVMAtomicRMWBinOpFAdd] = "add.f",
    [LLVMAtomicRMWBinOpAnd] = "and.b",   [LLVMAtomicRMWBinOpOr] = "or.b",    [LLVMAtomicRMWBinOpXor] = "xor.b",
    [LLVMAtomicRMWBinOpMin] = "min.s",   [LLVMAtomicRMWBinOpUMin] = "min.u", [LLVMAtomicRMWBinOpMax] = "max.s",
    [LLVMAtomicRMWBinOpUMax] = "max.u",
};

// LLVM leaves the scope out of every `atom` but a compare-exchange, and PTX then takes it to be the device.
static LLVMValueRef update_in_system(const struct atomic_object *object, LLVMAtomicRMWBinOp operation,
                                     LLVMValueRef operand) {
    struct job *job = object->body->job;
    unsigned bits = element_bits(object->type);
    if (bits == 16) return update_in_loop(object, operation, operand);
    const char *text = job_format(job, "atom.sys.%s%u $0, [$1], $2;", PTX_OPERATIONS[operation], bits);
    const char *constraints = bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
    LLVMValueRef arguments[] = {
        LLVMBuildPointerCast(job->builder, object->address, pointer_type(job, ADDRESS_PRIVATE), ""),
        bits_of(object, operand)};
    return value_of(object, build_assembly(job, text, constraints, true, integers_like(object->type), arguments, 2));
}

static LLVMValueRef update_in_scope(const struct atomic_object *object, LLVMAtomicRMWBinOp operation,
                                    LLVMValueRef operand) {
    return (object->is_for_all_devices ? update_in_system : update_at_once)(object, operation, operand);
}

static LLVMValueRef add_floats(const struct atomic_object *object, LLVMValueRef operand) {
    const struct body *body = object->body;
    LLVMValueRef size = build_overloaded(body, "llvm.fabs", &operand, 1);
    LLVMValueRef limit = real_constant(object->type, SMALLEST_SAFE_ADDEND);
    struct choice choice = begin_choice(body, LLVMBuildFCmp(body->builder, LLVMRealOLT, size, limit, ""));
    begin_otherwise(&choice, update_in_loop(object, LLVMAtomicRMWBinOpFAdd, operand));
    return end_choice(&choice, update_in_scope(object, LLVMAtomicRMWBinOpFAdd, operand));
}

LLVMValueRef ptx_build_atomic_update(const struct atomic_object *object, LLVMAtomicRMWBinOp operation,
                                     LLVMValueRef operand) {
    LLVMBuilderRef builder = object->body->builder;
    if (operation == LLVMAtomicRMWBinOpSub) // PTX has no atomic subtraction
        return ptx_build_atomic_update(object, LLVMAtomicRMWBinOpAdd, LLVMBuildNeg(builder, operand, ""));
    if (operation == LLVMAtomicRMWBinOpFSub)
        return ptx_build_atomic_update(object, LLVMAtomicRMWBinOpFAdd, LLVMBuildFNeg(builder, operand, ""));
    bool flushes = operation == LLVMAtomicRMWBinOpFAdd && element_bits(object->type) == 32 &&
                   !is_pointer_in(object->address, ADDRESS_LOCAL);
    return flushes ? add_floats(object, operand) : update_in_scope(object, operation, operand);
}

// ---- Others ----

LLVMValueRef ptx_build_byte_dot(struct job *job, const LLVMValueRef operands[2], const bool is_signed[2]) {
    if (ptx_capability(job->target) < FIRST_WITH_DP4A) return NULL;
    LLVMValueRef words[3] = {[2] = integer(job, 32, 0)};
    for (unsigned i = 0; i < 2; i++) words[i] = LLVMBuildBitCast(job->builder, operands[i], integer_type(job, 32), "");
    const char *name = job_format(job, "llvm.nvvm.idp4a.%c.%c", "us"[is_signed[0]], "us"[is_signed[1]]);
    return build_intrinsic(job, name, NULL, words, COUNT_OF(words));
}

LLVMValueRef ptx_build_barrier_vote(struct job *job, LLVMValueRef condition) {
    LLVMValueRef operands[] = {integer(job, 32, 0), condition};
    return build_intrinsic(job, "llvm.nvvm.barrier.cta.red.or.aligned.all", NULL, operands, COUNT_OF(operands));
}

LLVMValueRef ptx_build_hidden_false(struct job *job) {
    LLVMValueRef never = build_assembly(job, "setp.ne.u32 $0, 0, 0;", "=b", false, integer_type(job, 1), NULL, 0);
    mark_pure(job, never);
    add_attribute(job, never, LLVMAttributeReturnIndex, "noundef", 0);
    return never;
}
