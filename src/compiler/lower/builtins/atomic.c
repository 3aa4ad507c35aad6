// Computes the atomic functions: atomic_* and atom_* of OpenCL C 1.2, and those that came from C11.
//
// Each is one relaxed atomic instruction at the scope of the device. A C11 function's order and scope are run-time
// values, so it stands between two calls of the library that fence as those demand, and fold when they are constants.
#include "compiler/lower/builtins/family.h"

// The values of memory_order and memory_scope that the forms without such an argument imply.
enum { ORDER_SEQ_CST = 5, SCOPE_DEVICE = 2 };

struct atomic {
    const char *name, *pattern; // without the prefix, and without _explicit and its arguments
    LLVMValueRef (*build)(const struct body *body, LLVMAtomicRMWBinOp operation);
    LLVMAtomicRMWBinOp operation;
};

// x86-64 has one scope, LLVM's default, whose name is empty.
static unsigned device_scope(const struct body *body) {
    const char *name = body->job->target->architecture == ARCHITECTURE_NVPTX ? "device" : "";
    return LLVMGetSyncScopeID(body->job->context, name, strlen(name));
}

static LLVMTypeRef object_type(const struct body *body) {
    return type_of_parameter(body->job->context, &body->signature->parameters[0]);
}

static LLVMValueRef make_atomic(const struct body *body, LLVMValueRef access) {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetAtomicSyncScopeID(access, device_scope(body));
    return access;
}

static LLVMValueRef modify_with(const struct body *body, LLVMAtomicRMWBinOp operation, LLVMValueRef operand) {
    bool is_signed = scalar_is_signed(body->signature->parameters[0].scalar);
    if (operation == LLVMAtomicRMWBinOpMin && !is_signed) operation = LLVMAtomicRMWBinOpUMin;
    if (operation == LLVMAtomicRMWBinOpMax && !is_signed) operation = LLVMAtomicRMWBinOpUMax;
    return LLVMBuildAtomicRMWSyncScope(body->builder, operation, body->arguments[0], operand,
                                       LLVMAtomicOrderingMonotonic, device_scope(body));
}

static LLVMValueRef modify(const struct body *body, LLVMAtomicRMWBinOp operation) {
    return modify_with(body, operation, body->arguments[1]);
}

static LLVMValueRef modify_with_one(const struct body *body, LLVMAtomicRMWBinOp operation) {
    return modify_with(body, operation, integer_constant(integers_like(object_type(body)), 1));
}

static LLVMValueRef set_flag(const struct body *body, LLVMAtomicRMWBinOp operation) {
    return LLVMBuildIsNotNull(body->builder, modify_with_one(body, operation), "");
}

static LLVMValueRef load(const struct body *body, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    return make_atomic(body, LLVMBuildLoad2(body->builder, object_type(body), body->arguments[0], ""));
}

// Stores the function's operand, or zero if it has none.
static LLVMValueRef store(const struct body *body, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    const struct signature *signature = body->signature;
    bool has_operand = signature->count > 1 && signature->parameters[1].scalar != SCALAR_NAMED;
    LLVMValueRef value = has_operand ? body->arguments[1] : LLVMConstNull(object_type(body));
    make_atomic(body, LLVMBuildStore(body->builder, value, body->arguments[0]));
    return NULL;
}

// Returns the pair of the old bits and whether they were the expected ones.
static LLVMValueRef exchange_if(const struct body *body, LLVMValueRef expected) {
    LLVMValueRef desired = LLVMBuildBitCast(body->builder, body->arguments[2], LLVMTypeOf(expected), "");
    return LLVMBuildAtomicCmpXchgSyncScope(body->builder, body->arguments[0], expected, desired,
                                           LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic,
                                           device_scope(body));
}

static LLVMValueRef compare_with_value(const struct body *body, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    return LLVMBuildExtractValue(body->builder, exchange_if(body, body->arguments[1]), 0, "");
}

// C11's form, which writes the old value to its second argument only if it fails.
static LLVMValueRef compare_with_memory(const struct body *body, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef expected = body->arguments[1];
    LLVMValueRef outcome = exchange_if(body, LLVMBuildLoad2(builder, integers_like(object_type(body)), expected, ""));
    LLVMValueRef succeeded = LLVMBuildExtractValue(builder, outcome, 1, "");
    LLVMBasicBlockRef failure = LLVMAppendBasicBlockInContext(body->job->context, body->function, "failure");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(body->job->context, body->function, "done");
    LLVMBuildCondBr(builder, succeeded, done, failure);
    LLVMPositionBuilderAtEnd(builder, failure);
    LLVMBuildStore(builder, LLVMBuildExtractValue(builder, outcome, 0, ""), expected);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    return succeeded;
}

static const struct atomic RELAXED[] = {
    {"add", "pi", modify, LLVMAtomicRMWBinOpAdd},
    {"sub", "pi", modify, LLVMAtomicRMWBinOpSub},
    {"and", "pi", modify, LLVMAtomicRMWBinOpAnd},
    {"or", "pi", modify, LLVMAtomicRMWBinOpOr},
    {"xor", "pi", modify, LLVMAtomicRMWBinOpXor},
    {"min", "pi", modify, LLVMAtomicRMWBinOpMin},
    {"max", "pi", modify, LLVMAtomicRMWBinOpMax},
    {"xchg", "p=", modify, LLVMAtomicRMWBinOpXchg},
    {"inc", "p", modify_with_one, LLVMAtomicRMWBinOpAdd},
    {"dec", "p", modify_with_one, LLVMAtomicRMWBinOpSub},
    {"cmpxchg", "pi=", compare_with_value},
    {"init", "p=", store},
};

static const struct atomic ORDERED[] = {
    {"fetch_add", "pi", modify, LLVMAtomicRMWBinOpAdd},
    {"fetch_sub", "pi", modify, LLVMAtomicRMWBinOpSub},
    {"fetch_and", "pi", modify, LLVMAtomicRMWBinOpAnd},
    {"fetch_or", "pi", modify, LLVMAtomicRMWBinOpOr},
    {"fetch_xor", "pi", modify, LLVMAtomicRMWBinOpXor},
    {"fetch_min", "pi", modify, LLVMAtomicRMWBinOpMin},
    {"fetch_max", "pi", modify, LLVMAtomicRMWBinOpMax},
    {"exchange", "p=", modify, LLVMAtomicRMWBinOpXchg},
    {"load", "p", load},
    {"store", "p=", store},
    {"compare_exchange_strong", "pp=", compare_with_memory},
    {"compare_exchange_weak", "pp=", compare_with_memory},
    {"flag_test_and_set", "p", set_flag, LLVMAtomicRMWBinOpXchg},
    {"flag_clear", "p", store},
};

// A compare-exchange has a second order for failure, which is never the stronger one.
static unsigned order_count(const struct atomic *atomic) { return atomic->build == compare_with_memory ? 2 : 1; }

static bool fits_explicit(const struct signature *signature, const struct atomic *atomic) {
    struct signature operands = *signature;
    while (operands.count && operands.parameters[operands.count - 1].scalar == SCALAR_NAMED) operands.count--;
    unsigned extra = signature->count - operands.count;
    return signature_fits(&operands, atomic->pattern) && extra >= order_count(atomic) &&
           extra <= order_count(atomic) + 1;
}

static bool is_atomic_object(const struct parameter *object) {
    return object->width == 1 && strchr("ijlmfd", (int)object->scalar);
}

static const struct atomic *find_relaxed(const struct signature *signature) {
    const char *name = signature->name;
    if (!take(&name, "atomic_") && !take(&name, "atom_")) return NULL;
    for (const struct atomic *atomic = RELAXED; atomic < RELAXED + COUNT_OF(RELAXED); atomic++)
        if (strcmp(name, atomic->name) == 0 && signature_fits(signature, atomic->pattern)) return atomic;
    return NULL;
}

static const struct atomic *find_ordered(const struct signature *signature) {
    for (const struct atomic *atomic = ORDERED; atomic < ORDERED + COUNT_OF(ORDERED); atomic++) {
        const char *rest = signature->name;
        if (!take(&rest, "atomic_") || !take(&rest, atomic->name)) continue;
        if (!*rest && signature_fits(signature, atomic->pattern)) return atomic;
        if (strcmp(rest, "_explicit") == 0 && fits_explicit(signature, atomic)) return atomic;
    }
    return NULL;
}

static bool has(const struct signature *signature) {
    return (find_relaxed(signature) || find_ordered(signature)) && is_atomic_object(&signature->parameters[0]);
}

static LLVMValueRef argument_or(const struct body *body, size_t index, unsigned otherwise) {
    if (index < body->signature->count) return body->arguments[index];
    return integer(body->job, 32, otherwise);
}

static LLVMValueRef build(const struct body *body) {
    const struct atomic *atomic = find_relaxed(body->signature);
    if (atomic) return atomic->build(body, atomic->operation);

    atomic = find_ordered(body->signature);
    size_t order = strlen(atomic->pattern);
    LLVMValueRef fence[] = {argument_or(body, order, ORDER_SEQ_CST),
                            argument_or(body, order + order_count(atomic), SCOPE_DEVICE)};
    build_call_to(body->job, stored_function(body->job, "__fence_before.N.N"), fence, COUNT_OF(fence));
    LLVMValueRef result = atomic->build(body, atomic->operation);
    build_call_to(body->job, stored_function(body->job, "__fence_after.N.N"), fence, COUNT_OF(fence));
    return result;
}

const struct family atomic_family = {has, build};
