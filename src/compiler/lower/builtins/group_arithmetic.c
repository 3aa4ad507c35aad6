// Computes the reductions and scans, whose names are a scope, a kind and an operation. Types of under 32 bits are
// combined in 32, so a half is rounded once.
#include "compiler/lower/builtins/group.h"

#include <math.h>

static const struct scope {
    const char *prefix;
    bool is_clustered, is_work_group;
} SCOPES[] = {
    {"sub_group_non_uniform_"},
    {"sub_group_clustered_", .is_clustered = true},
    {"sub_group_"},
    {"work_group_", .is_work_group = true},
};

static const struct kind {
    const char *infix;
    enum exchange_kind kind;
} KINDS[] = {
    {"reduce_", EXCHANGE_REDUCE},
    {"scan_inclusive_", EXCHANGE_INCLUSIVE_SCAN},
    {"scan_exclusive_", EXCHANGE_EXCLUSIVE_SCAN},
};

static const struct operation {
    const char *name;
    enum combiner combiner, unsigned_combiner;
    double identity; // an infinity stands for the end of an integer type's range
    enum { ON_NUMBERS, ON_BITS, ON_TRUTHS } domain;
} OPERATIONS[] = {
    {"add", COMBINER_ADD, COMBINER_ADD, 0},
    {"mul", COMBINER_MUL, COMBINER_MUL, 1},
    {"min", COMBINER_MIN, COMBINER_UNSIGNED_MIN, INFINITY},
    {"max", COMBINER_MAX, COMBINER_UNSIGNED_MAX, -INFINITY},
    {"and", COMBINER_AND, COMBINER_AND, -1, ON_BITS},
    {"or", COMBINER_OR, COMBINER_OR, 0, ON_BITS},
    {"xor", COMBINER_XOR, COMBINER_XOR, 0, ON_BITS},
    {"logical_and", COMBINER_AND, COMBINER_AND, 1, ON_TRUTHS},
    {"logical_or", COMBINER_OR, COMBINER_OR, 0, ON_TRUTHS},
    {"logical_xor", COMBINER_XOR, COMBINER_XOR, 0, ON_TRUTHS},
};

struct arithmetic {
    const struct scope *scope;
    const struct kind *kind;
    const struct operation *operation;
};

// The operation is null if the name is not one of these functions'.
static struct arithmetic parse(const char *name) {
    struct arithmetic found = {0};
    for (size_t i = 0; i < COUNT_OF(SCOPES) && !found.scope; i++)
        if (take(&name, SCOPES[i].prefix)) found.scope = &SCOPES[i];
    for (size_t i = 0; i < COUNT_OF(KINDS) && found.scope && !found.kind; i++)
        if (take(&name, KINDS[i].infix)) found.kind = &KINDS[i];
    for (size_t i = 0; i < COUNT_OF(OPERATIONS) && found.kind; i++)
        if (!strcmp(name, OPERATIONS[i].name)) found.operation = &OPERATIONS[i];
    return found;
}

bool is_group_arithmetic(const struct signature *signature) {
    struct arithmetic arithmetic = parse(signature->name);
    if (!arithmetic.operation) return false;
    const struct parameter *type = &signature->parameters[0];
    return signature_fits(signature, arithmetic.scope->is_clustered ? "xi" : "x") && type->width == 1 &&
           (arithmetic.operation->domain == ON_NUMBERS || scalar_is_integer(type->scalar));
}

static LLVMValueRef identity_of(const struct operation *operation, enum scalar scalar, LLVMTypeRef type) {
    if (scalar_is_real(scalar)) return real_constant(type, operation->identity);
    if (isfinite(operation->identity)) return integer_constant(type, (int64_t)operation->identity);
    uint64_t least = scalar_is_signed(scalar) ? UINT64_C(1) << (element_bits(type) - 1) : 0;
    return integer_constant(type, operation->identity < 0 ? least : least - 1);
}

static LLVMValueRef convert(const struct body *body, LLVMValueRef value, LLVMTypeRef type) {
    enum scalar scalar = body->signature->parameters[0].scalar;
    if (scalar_is_real(scalar)) return LLVMBuildFPCast(body->builder, value, type, "");
    return LLVMBuildIntCast2(body->builder, value, type, scalar_is_signed(scalar), "");
}

static LLVMValueRef promote(const struct body *body, LLVMValueRef value) {
    if (element_bits(LLVMTypeOf(value)) >= 32) return value;
    return convert(body, value, type_of_scalar(body->job->context, integer_bits(value) ? SCALAR_INT : SCALAR_FLOAT));
}

LLVMValueRef build_group_arithmetic(const struct body *body) {
    struct arithmetic arithmetic = parse(body->signature->name);
    const struct operation *operation = arithmetic.operation;
    if (!operation) return NULL;
    enum scalar scalar = body->signature->parameters[0].scalar;
    LLVMValueRef value = body->arguments[0];
    LLVMTypeRef type = LLVMTypeOf(value);
    if (operation->domain == ON_TRUTHS) value = convert(body, build_is_true(body, value), type);
    LLVMValueRef cluster = arithmetic.scope->is_clustered ? body->arguments[1] : build_max_sub_group_size(body);
    struct exchange exchange = {
        .kind = arithmetic.kind->kind,
        .value = promote(body, value),
        .operand = LLVMBuildIntCast2(body->builder, cluster, integer_type(body->job, 32), false, ""),
        .combiner =
            scalar_is_real(scalar) || scalar_is_signed(scalar) ? operation->combiner : operation->unsigned_combiner,
        .identity = promote(body, identity_of(operation, scalar, type)),
    };
    value = arithmetic.scope->is_work_group ? build_collective(body, exchange) : build_exchange(body->job, exchange);
    return convert(body, value, type);
}
