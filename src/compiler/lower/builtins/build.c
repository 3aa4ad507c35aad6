// Computes the types, constants and short instruction sequences that the families of built-ins share. Each works on
// scalars and vectors alike.
#include "compiler/lower/builtins/family.h"

enum { MAX_WIDTH = 16 };

LLVMTypeRef type_of_scalar(LLVMContextRef context, enum scalar scalar) {
    switch (scalar) {
    case SCALAR_CHAR:
    case SCALAR_UCHAR: return LLVMInt8TypeInContext(context);
    case SCALAR_SHORT:
    case SCALAR_USHORT: return LLVMInt16TypeInContext(context);
    case SCALAR_LONG:
    case SCALAR_ULONG: return LLVMInt64TypeInContext(context);
    case SCALAR_HALF: return LLVMHalfTypeInContext(context);
    case SCALAR_FLOAT: return LLVMFloatTypeInContext(context);
    case SCALAR_DOUBLE: return LLVMDoubleTypeInContext(context);
    default: return LLVMInt32TypeInContext(context);
    }
}

LLVMTypeRef type_of_parameter(LLVMContextRef context, const struct parameter *parameter) {
    return with_components(type_of_scalar(context, parameter->scalar), parameter->width);
}

LLVMTypeRef type_like(LLVMTypeRef type, enum scalar scalar) {
    return with_components(type_of_scalar(LLVMGetTypeContext(type), scalar), component_count(type));
}

unsigned element_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(scalar_of(type))) {
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    default: return LLVMGetIntTypeWidth(scalar_of(type));
    }
}

LLVMTypeRef integers_like(LLVMTypeRef type) {
    return with_components(LLVMIntTypeInContext(LLVMGetTypeContext(type), element_bits(type)), component_count(type));
}

static LLVMValueRef constant_splat(LLVMValueRef scalar, unsigned width) {
    LLVMValueRef lanes[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++) lanes[i] = scalar;
    return width == 1 ? scalar : LLVMConstVector(lanes, width);
}

LLVMValueRef integer_constant(LLVMTypeRef type, uint64_t value) {
    uint64_t mask = UINT64_MAX >> (64 - element_bits(type));
    return constant_splat(LLVMConstInt(scalar_of(type), value & mask, false), component_count(type));
}

LLVMValueRef real_constant(LLVMTypeRef type, double value) {
    return constant_splat(LLVMConstReal(scalar_of(type), value), component_count(type));
}

static LLVMValueRef lane_number(LLVMValueRef value, unsigned lane) {
    return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetValueContext(value)), lane, false);
}

LLVMValueRef build_get_lane(LLVMBuilderRef builder, LLVMValueRef value, unsigned lane) {
    if (!is_vector(LLVMTypeOf(value))) return value;
    return LLVMBuildExtractElement(builder, value, lane_number(value, lane), "");
}

LLVMValueRef build_set_lane(LLVMBuilderRef builder, LLVMValueRef whole, unsigned lane, LLVMValueRef value) {
    if (!is_vector(LLVMTypeOf(whole))) return value;
    return LLVMBuildInsertElement(builder, whole, value, lane_number(value, lane), "");
}

LLVMValueRef build_sign_test(LLVMBuilderRef builder, LLVMValueRef value) {
    LLVMTypeRef integers = integers_like(LLVMTypeOf(value));
    return LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildBitCast(builder, value, integers, ""), LLVMConstNull(integers),
                         "");
}

LLVMValueRef build_overloaded(const struct body *body, const char *intrinsic, LLVMValueRef *arguments, unsigned count) {
    return build_intrinsic(body->job, intrinsic, LLVMTypeOf(arguments[0]), arguments, count);
}

LLVMBasicBlockRef add_block(const struct body *body, const char *name) {
    return LLVMAppendBasicBlockInContext(body->job->context, body->function, name);
}

struct choice begin_choice(const struct body *body, LLVMValueRef condition) {
    LLVMBasicBlockRef then = add_block(body, "then"), otherwise = add_block(body, "otherwise");
    LLVMBuildCondBr(body->builder, condition, then, otherwise);
    LLVMPositionBuilderAtEnd(body->builder, then);
    return (struct choice){body, otherwise, add_block(body, "end")};
}

void begin_otherwise(struct choice *choice, LLVMValueRef value) {
    LLVMBuilderRef builder = choice->body->builder;
    choice->first_block = LLVMGetInsertBlock(builder);
    choice->first_value = value;
    LLVMBuildBr(builder, choice->end);
    LLVMPositionBuilderAtEnd(builder, choice->otherwise);
}

LLVMValueRef end_choice(const struct choice *choice, LLVMValueRef value) {
    LLVMBuilderRef builder = choice->body->builder;
    LLVMBasicBlockRef blocks[] = {choice->first_block, LLVMGetInsertBlock(builder)};
    LLVMBuildBr(builder, choice->end);
    LLVMPositionBuilderAtEnd(builder, choice->end);
    if (!value) return NULL;
    LLVMValueRef chosen = LLVMBuildPhi(builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(chosen, (LLVMValueRef[]){choice->first_value, value}, blocks, COUNT_OF(blocks));
    return chosen;
}
