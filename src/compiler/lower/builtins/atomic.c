// Computes the atomic functions: atomic_* and atom_* of OpenCL C 1.2, and those that came from C11.
//
// Each is one relaxed access (update.c). A C11 function's order and scope are run-time values, so it stands between two
// calls of the library that fence as those demand, and fold when they are constants.
#include "compiler/ir/dialect.h"
#include "compiler/lower/builtins/update.h"

struct atomic {
    const char *name, *pattern; // without the prefix, and without _explicit and its arguments
    LLVMValueRef (*build)(const struct atomic_object *object, LLVMAtomicRMWBinOp operation);
    LLVMAtomicRMWBinOp operation; // for signed integers
};

static LLVMAtomicRMWBinOp operation_on(enum scalar scalar, LLVMAtomicRMWBinOp operation) {
    if (scalar_is_signed(scalar)) return operation;
    bool is_real = scalar_is_real(scalar);
    switch (operation) {
    case LLVMAtomicRMWBinOpAdd: return is_real ? LLVMAtomicRMWBinOpFAdd : operation;
    case LLVMAtomicRMWBinOpSub: return is_real ? LLVMAtomicRMWBinOpFSub : operation;
    case LLVMAtomicRMWBinOpMin: return is_real ? LLVMAtomicRMWBinOpFMin : LLVMAtomicRMWBinOpUMin;
    case LLVMAtomicRMWBinOpMax: return is_real ? LLVMAtomicRMWBinOpFMax : LLVMAtomicRMWBinOpUMax;
    default: return operation;
    }
}

static LLVMValueRef modify(const struct atomic_object *object, LLVMAtomicRMWBinOp operation) {
    const struct body *body = object->body;
    return build_atomic_update(object, operation_on(body->signature->parameters[0].scalar, operation),
                               body->arguments[1]);
}

static LLVMValueRef modify_with_one(const struct atomic_object *object, LLVMAtomicRMWBinOp operation) {
    return build_atomic_update(object, operation, integer_constant(object->type, 1));
}

static LLVMValueRef set_flag(const struct atomic_object *object, LLVMAtomicRMWBinOp operation) {
    return LLVMBuildIsNotNull(object->body->builder, modify_with_one(object, operation), "");
}

static LLVMValueRef load(const struct atomic_object *object, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    return build_atomic_load(object);
}

// Stores the function's operand, or zero if it has none.
static LLVMValueRef store(const struct atomic_object *object, __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    const struct signature *signature = object->body->signature;
    bool has_operand = signature->count > 1 && signature->parameters[1].scalar != SCALAR_NAMED;
    build_atomic_store(object, has_operand ? object->body->arguments[1] : LLVMConstNull(object->type));
    return NULL;
}

static LLVMValueRef compare_with_value(const struct atomic_object *object,
                                       __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    const struct body *body = object->body;
    LLVMValueRef outcome = build_compare_exchange(object, body->arguments[1], body->arguments[2]);
    return LLVMBuildExtractValue(body->builder, outcome, 0, "");
}

// C11's form, which writes the old value to its second argument only if it fails.
static LLVMValueRef compare_with_memory(const struct atomic_object *object,
                                        __attribute__((unused)) LLVMAtomicRMWBinOp operation) {
    const struct body *body = object->body;
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef expected = LLVMBuildLoad2(builder, integers_like(object->type), body->arguments[1], "");
    LLVMValueRef outcome = build_compare_exchange(object, expected, body->arguments[2]);
    LLVMValueRef succeeded = LLVMBuildExtractValue(builder, outcome, 1, "");
    struct choice choice = begin_choice(body, succeeded);
    begin_otherwise(&choice, NULL);
    LLVMBuildStore(builder, LLVMBuildExtractValue(builder, outcome, 0, ""), body->arguments[1]);
    end_choice(&choice, NULL);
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
    {"fetch_add", "px", modify, LLVMAtomicRMWBinOpAdd},
    {"fetch_sub", "px", modify, LLVMAtomicRMWBinOpSub},
    {"fetch_and", "pi", modify, LLVMAtomicRMWBinOpAnd},
    {"fetch_or", "pi", modify, LLVMAtomicRMWBinOpOr},
    {"fetch_xor", "pi", modify, LLVMAtomicRMWBinOpXor},
    {"fetch_min", "px", modify, LLVMAtomicRMWBinOpMin},
    {"fetch_max", "px", modify, LLVMAtomicRMWBinOpMax},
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

// An integer operand may differ from its object in sign, as a ptrdiff_t does from a uintptr_t.
static bool fits_object(const struct signature *signature, const struct atomic *atomic) {
    const struct parameter *object = &signature->parameters[0], *operand = &signature->parameters[1];
    if (object->width != 1 || !strchr("ijlmHfd", (int)object->scalar)) return false;
    bool is_real = scalar_is_real(object->scalar);
    if (atomic->build == modify_with_one || atomic->build == set_flag) return !is_real;
    if (atomic->build != modify) return true;
    return operand->width == 1 && (is_real ? operand->scalar == object->scalar : scalar_is_integer(operand->scalar));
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
    const struct atomic *atomic = find_relaxed(signature);
    if (!atomic) atomic = find_ordered(signature);
    return atomic && fits_object(signature, atomic);
}

static LLVMValueRef argument_or(const struct body *body, size_t index, unsigned otherwise) {
    if (index < body->signature->count) return body->arguments[index];
    return integer(body->job, 32, otherwise);
}

static LLVMValueRef compare_to(const struct body *body, LLVMIntPredicate predicate, LLVMValueRef value,
                               unsigned other) {
    return LLVMBuildICmp(body->builder, predicate, value, integer(body->job, 32, other), "");
}

static LLVMValueRef access_in_scope(struct atomic_object object, const struct atomic *atomic, LLVMValueRef scope) {
    const struct body *body = object.body;
    if (LLVMIsAConstant(scope) || is_pointer_in(object.address, ADDRESS_LOCAL) ||
        !capabilities_of(body->job)->has_system_scope)
        return atomic->build(&object, atomic->operation);
    struct choice choice = begin_choice(body, compare_to(body, LLVMIntNE, scope, SCOPE_ALL_DEVICES));
    begin_otherwise(&choice, atomic->build(&object, atomic->operation));
    object.is_for_all_devices = true;
    return end_choice(&choice, atomic->build(&object, atomic->operation));
}

// No other work-group sees local memory, so the cheapest fence does for it. Most pointers arrive as generic ones, and
// LLVM folds the test once it knows where they came from.
static LLVMValueRef scope_of_fences(const struct atomic_object *object, LLVMValueRef scope) {
    struct job *job = object->body->job;
    LLVMValueRef address = object->address, is_local = integer(job, 1, is_pointer_in(address, ADDRESS_LOCAL));
    if (capabilities_of(job)->is_simt && is_pointer_in(address, ADDRESS_PRIVATE))
        is_local = build_intrinsic(job, TEST_FOR_LOCAL, NULL, &address, 1);
    return LLVMBuildSelect(job->builder, is_local, integer(job, 32, SCOPE_WORK_GROUP), scope, "");
}

static LLVMValueRef access_in_order(struct atomic_object object, const struct atomic *atomic) {
    const struct body *body = object.body;
    size_t operands = strlen(atomic->pattern);
    LLVMValueRef order = argument_or(body, operands, ORDER_SEQ_CST);
    LLVMValueRef scope = argument_or(body, operands + order_count(atomic), SCOPE_DEVICE);
    // A release needs a write to carry it unless a full fence comes before.
    if (!capabilities_of(body->job)->has_full_fences)
        object.may_skip = LLVMBuildAnd(body->builder, compare_to(body, LLVMIntNE, order, ORDER_RELEASE),
                                       compare_to(body, LLVMIntNE, order, ORDER_ACQ_REL), "");
    LLVMValueRef fence[] = {order, scope_of_fences(&object, scope)};
    build_call_to(body->job, stored_function(body->job, "__fence_before.N.N"), fence, COUNT_OF(fence));
    LLVMValueRef result = access_in_scope(object, atomic, scope);
    build_call_to(body->job, stored_function(body->job, "__fence_after.N.N"), fence, COUNT_OF(fence));
    return result;
}

static LLVMValueRef build(const struct body *body) {
    struct atomic_object object = {body, body->arguments[0],
                                   type_of_parameter(body->job->context, &body->signature->parameters[0]),
                                   .may_skip = integer(body->job, 1, true)};
    const struct atomic *atomic = find_relaxed(body->signature);
    return atomic ? atomic->build(&object, atomic->operation) : access_in_order(object, find_ordered(body->signature));
}

const struct family atomic_family = {has, build};
