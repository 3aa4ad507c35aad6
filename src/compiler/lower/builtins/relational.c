// Computes the comparisons and classifications of reals. They give 1 for true on scalars, and all ones on vectors.
#include "compiler/lower/builtins/family.h"

static LLVMValueRef compare(const struct body *body, int predicate) {
    return LLVMBuildFCmp(body->builder, (LLVMRealPredicate)predicate, body->arguments[0], body->arguments[1], "");
}

static LLVMValueRef classify(const struct body *body, int classes) {
    LLVMValueRef mask = integer(body->job, 32, classes);
    return build_overloaded(body, "llvm.is.fpclass", (LLVMValueRef[]){body->arguments[0], mask}, 2);
}

static LLVMValueRef test_sign(const struct body *body, __attribute__((unused)) int detail) {
    return build_sign_test(body->builder, body->arguments[0]);
}

static const struct relation {
    const char *name, *pattern;
    LLVMValueRef (*test)(const struct body *body, int detail);
    int detail;
} RELATIONS[] = {
    {"isequal", "F=", compare, LLVMRealOEQ},       {"isnotequal", "F=", compare, LLVMRealUNE},
    {"isgreater", "F=", compare, LLVMRealOGT},     {"isgreaterequal", "F=", compare, LLVMRealOGE},
    {"isless", "F=", compare, LLVMRealOLT},        {"islessequal", "F=", compare, LLVMRealOLE},
    {"islessgreater", "F=", compare, LLVMRealONE}, {"isordered", "F=", compare, LLVMRealORD},
    {"isunordered", "F=", compare, LLVMRealUNO},   {"isfinite", "F", classify, CLASS_FINITE},
    {"isinf", "F", classify, CLASS_INFINITE},      {"isnan", "F", classify, CLASS_NAN},
    {"isnormal", "F", classify, CLASS_NORMAL},     {"signbit", "F", test_sign},
};

static const struct relation *find(const struct signature *signature) {
    for (const struct relation *relation = RELATIONS; relation < RELATIONS + COUNT_OF(RELATIONS); relation++)
        if (strcmp(signature->name, relation->name) == 0 && signature_fits(signature, relation->pattern))
            return relation;
    return NULL;
}

static bool has(const struct signature *signature) { return find(signature); }

static LLVMValueRef build(const struct body *body) {
    const struct relation *relation = find(body->signature);
    LLVMValueRef truth = relation->test(body, relation->detail);
    LLVMTypeRef type = LLVMTypeOf(body->arguments[0]);
    if (component_count(type) == 1) return LLVMBuildZExt(body->builder, truth, integer_type(body->job, 32), "");
    return LLVMBuildSExt(body->builder, truth, integers_like(type), "");
}

const struct family relational_family = {has, build};
