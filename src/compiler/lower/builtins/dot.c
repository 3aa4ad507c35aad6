// Computes the dot products of four bytes: dot and dot_acc_sat, and their forms for bytes packed into a uint.
#include "compiler/lower/builtins/family.h"

enum { BYTES = 4 };

struct product {
    bool accumulates;
    bool is_signed[2]; // of each operand
};

static const struct {
    const char *suffix;
    bool is_signed[2];
} PACKINGS[] = {
    {"_4x8packed_uu_uint", {false, false}},
    {"_4x8packed_us_int", {false, true}},
    {"_4x8packed_su_int", {true, false}},
    {"_4x8packed_ss_int", {true, true}},
};

static bool has_type(const struct parameter *type, enum scalar scalar, unsigned width) {
    return type->scalar == scalar && type->width == width;
}

static bool has_signed_result(const struct product *product) { return product->is_signed[0] || product->is_signed[1]; }

static bool parse_operand(const char *suffix, const struct parameter *type, unsigned index, bool *is_signed) {
    for (size_t i = 0; i < COUNT_OF(PACKINGS); i++) {
        if (strcmp(suffix, PACKINGS[i].suffix) != 0) continue;
        *is_signed = PACKINGS[i].is_signed[index];
        return has_type(type, SCALAR_UINT, 1);
    }
    *is_signed = scalar_is_signed(type->scalar);
    return !*suffix && has_type(type, *is_signed ? SCALAR_CHAR : SCALAR_UCHAR, BYTES);
}

static bool parse(const struct signature *signature, struct product *product) {
    const char *cursor = signature->name;
    if (!take(&cursor, "dot")) return false;
    product->accumulates = take(&cursor, "_acc_sat");
    if (!signature_fits(signature, product->accumulates ? "IIi" : "II")) return false;
    for (unsigned i = 0; i < 2; i++)
        if (!parse_operand(cursor, &signature->parameters[i], i, &product->is_signed[i])) return false;
    return !product->accumulates ||
           has_type(&signature->parameters[2], has_signed_result(product) ? SCALAR_INT : SCALAR_UINT, 1);
}

static LLVMValueRef multiply_by_lane(const struct body *body, const struct product *product) {
    LLVMBuilderRef builder = body->builder;
    LLVMTypeRef bytes = LLVMVectorType(integer_type(body->job, 8), BYTES);
    LLVMValueRef operands[2];
    for (unsigned i = 0; i < 2; i++)
        operands[i] = LLVMBuildIntCast2(builder, LLVMBuildBitCast(builder, body->arguments[i], bytes, ""),
                                        type_like(bytes, SCALAR_INT), product->is_signed[i], "");
    LLVMValueRef terms = LLVMBuildMul(builder, operands[0], operands[1], "");
    LLVMValueRef sum = build_get_lane(builder, terms, 0);
    for (unsigned lane = 1; lane < BYTES; lane++)
        sum = LLVMBuildAdd(builder, sum, build_get_lane(builder, terms, lane), "");
    return sum;
}

static bool has(const struct signature *signature) { return parse(signature, &(struct product){0}); }

static LLVMValueRef build(const struct body *body) {
    struct product product = {0};
    parse(body->signature, &product);
    const struct backend *backend = backend_of(body->job);
    LLVMValueRef sum =
        backend->build_byte_dot ? backend->build_byte_dot(body->job, body->arguments, product.is_signed) : NULL;
    if (!sum) sum = multiply_by_lane(body, &product);
    if (!product.accumulates) return sum;
    const char *add = has_signed_result(&product) ? "llvm.sadd.sat" : "llvm.uadd.sat";
    return build_overloaded(body, add, (LLVMValueRef[]){sum, body->arguments[2]}, 2);
}

const struct family dot_family = {has, build};
