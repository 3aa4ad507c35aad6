// Builds vectors, arrays and structs, and takes them apart.
#include "compiler/spirv/reader.h"

static LLVMValueRef get_part(struct reader *reader, LLVMValueRef whole, uint32_t index) {
    if (!is_vector(LLVMTypeOf(whole))) return LLVMBuildExtractValue(reader->builder, whole, index, "");
    return LLVMBuildExtractElement(reader->builder, whole, integer(reader->job, 32, index), "");
}

static LLVMValueRef set_part(struct reader *reader, LLVMValueRef whole, uint32_t index, LLVMValueRef part) {
    if (!is_vector(LLVMTypeOf(whole))) return LLVMBuildInsertValue(reader->builder, whole, part, index, "");
    return LLVMBuildInsertElement(reader->builder, whole, part, integer(reader->job, 32, index), "");
}

// Its parts may be smaller vectors.
static LLVMValueRef construct_vector(struct reader *reader) {
    LLVMValueRef vector = LLVMGetPoison(reader->type);
    for (unsigned index = 0, count = component_count(reader->type); index < count;) {
        LLVMValueRef part = next_operand(reader).value;
        LLVMTypeRef type = LLVMTypeOf(part);
        ENSURE(reader, scalar_of(type) == scalar_of(reader->type) && component_count(type) <= count - index,
               "a part has the wrong type");
        for (unsigned i = 0; i < component_count(type); i++)
            vector = set_part(reader, vector, index++, is_vector(type) ? get_part(reader, part, i) : part);
    }
    return vector;
}

// LLVM would make a new constant for each constant part that is put in, so those go in together.
static LLVMValueRef construct(struct reader *reader) {
    const struct type *type = reader->result->type;
    if (type->opcode == SpvOpTypeVector) return construct_vector(reader);
    size_t count = reader->end - reader->at;
    ENSURE(reader, is_aggregate(reader->type) && count == type->count, "it needs a value for each part of its type");
    LLVMValueRef *parts = job_allocate(reader->job, 2 * count, sizeof *parts), *constants = parts + count;
    for (size_t i = 0; i < count; i++) {
        parts[i] = next_value(reader, type_of_part(reader, type, i)->llvm);
        constants[i] = LLVMIsConstant(parts[i]) ? parts[i] : LLVMGetPoison(LLVMTypeOf(parts[i]));
    }
    LLVMValueRef whole = type->opcode == SpvOpTypeArray ? LLVMConstArray2(type->element->llvm, constants, count)
                                                        : LLVMConstNamedStruct(type->llvm, constants, count);
    for (size_t i = 0; i < count; i++)
        if (!LLVMIsConstant(parts[i])) whole = set_part(reader, whole, i, parts[i]);
    return whole;
}

static LLVMValueRef extract(struct reader *reader) {
    struct operand part = next_operand(reader);
    while (has_operand(reader)) {
        uint32_t index = next_word(reader);
        part.type = type_of_part(reader, part.type, index);
        part.value = get_part(reader, part.value, index);
    }
    return part.value;
}

// It goes no deeper than types nest.
static LLVMValueRef insert_into(struct reader *reader, struct operand whole, LLVMValueRef object) {
    if (!has_operand(reader)) {
        ENSURE(reader, LLVMTypeOf(object) == whole.type->llvm, "the object has the wrong type");
        return object;
    }
    uint32_t index = next_word(reader);
    struct operand part = {.type = type_of_part(reader, whole.type, index)};
    if (has_operand(reader)) part.value = get_part(reader, whole.value, index);
    return set_part(reader, whole.value, index, insert_into(reader, part, object));
}

static LLVMValueRef insert(struct reader *reader) {
    LLVMValueRef object = next_operand(reader).value;
    return insert_into(reader, next_operand(reader), object);
}

static LLVMValueRef next_vector(struct reader *reader) {
    struct operand operand = next_operand(reader);
    ENSURE(reader, is_vector(operand.type->llvm), "%%%u is not a vector", operand.entity->id);
    return operand.value;
}

static LLVMValueRef extract_dynamic(struct reader *reader) {
    LLVMValueRef vector = next_vector(reader);
    return LLVMBuildExtractElement(reader->builder, vector, next_integer(reader, 32), "");
}

static LLVMValueRef insert_dynamic(struct reader *reader) {
    LLVMValueRef vector = next_vector(reader), component = next_value(reader, scalar_of(LLVMTypeOf(vector)));
    return LLVMBuildInsertElement(reader->builder, vector, component, next_integer(reader, 32), "");
}

LLVMValueRef resize_vector(struct reader *reader, LLVMValueRef value, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (component_count(type) == count) return value;
    LLVMValueRef first = is_vector(type) ? get_part(reader, value, 0) : value;
    if (count == 1) return first;
    LLVMValueRef resized = set_part(reader, LLVMConstNull(LLVMVectorType(scalar_of(type), count)), 0, first);
    for (unsigned i = 1; i < min_size(count, component_count(type)); i++)
        resized = set_part(reader, resized, i, get_part(reader, value, i));
    return resized;
}

// LLVM's two vectors must be equally long.
static LLVMValueRef shuffle(struct reader *reader) {
    enum { MAX_COMPONENTS = 16 };
    LLVMValueRef first = next_vector(reader), second = next_vector(reader), mask[MAX_COMPONENTS];
    LLVMTypeRef first_type = LLVMTypeOf(first), second_type = LLVMTypeOf(second);
    ENSURE(reader, scalar_of(first_type) == scalar_of(second_type), "the vectors' components differ");
    unsigned own = component_count(first_type), length = max_size(own, component_count(second_type));
    for (unsigned i = 0; i < component_count(reader->type); i++) {
        uint32_t index = next_word(reader);
        ENSURE(reader, index == UINT32_MAX || index < own + component_count(second_type), "there is no component %u",
               index);
        // An undefined component must not be poison, which would spread to the others in a cast.
        mask[i] = integer(reader->job, 32, index == UINT32_MAX ? 0 : index < own ? index : index - own + length);
    }
    return LLVMBuildShuffleVector(reader->builder, resize_vector(reader, first, length),
                                  resize_vector(reader, second, length),
                                  LLVMConstVector(mask, component_count(reader->type)), "");
}

static LLVMValueRef copy(struct reader *reader) {
    struct operand operand = next_operand(reader);
    reader->result->sampler = operand.entity->sampler;
    return operand.value;
}

// Types that match part for part differ to LLVM only where one is packed.
static LLVMValueRef copy_as(struct reader *reader, struct operand from, const struct type *type) {
    if (from.type->llvm == type->llvm) return from.value;
    ENSURE(reader, is_aggregate(type->llvm) && from.type->opcode == type->opcode && from.type->count == type->count,
           "the two types do not match");
    LLVMValueRef whole = LLVMBuildFreeze(reader->builder, LLVMGetPoison(type->llvm), "");
    for (uint32_t i = 0; i < type->count; i++) {
        struct operand part = {get_part(reader, from.value, i), type_of_part(reader, from.type, i)};
        whole = set_part(reader, whole, i, copy_as(reader, part, type_of_part(reader, type, i)));
    }
    return whole;
}

static LLVMValueRef copy_logical(struct reader *reader) {
    return copy_as(reader, next_operand(reader), reader->result->type);
}

static LLVMValueRef choose(struct reader *reader) {
    LLVMValueRef condition = next_operand(reader).value;
    LLVMTypeRef type = LLVMTypeOf(condition);
    ENSURE(reader, holds_booleans(type) && (!is_vector(type) || component_count(type) == component_count(reader->type)),
           "the condition has the wrong type");
    LLVMValueRef if_true = next_value(reader, reader->type), if_false = next_value(reader, reader->type);
    return LLVMBuildSelect(reader->builder, condition, if_true, if_false, "");
}

// Clang passes on the integers that OpenCL C's `any` and `all` take, of which the signs count.
static LLVMValueRef reduce_booleans(struct reader *reader) {
    LLVMValueRef vector = next_operand(reader).value;
    LLVMTypeRef type = LLVMTypeOf(vector);
    ENSURE(reader, holds_booleans(type) || holds_integers(type), "it needs Booleans");
    if (holds_integers(type)) vector = LLVMBuildICmp(reader->builder, LLVMIntSLT, vector, LLVMConstNull(type), "");
    LLVMValueRef result = resize_vector(reader, vector, 1);
    for (unsigned i = 1; i < component_count(type); i++)
        result = LLVMBuildBinOp(reader->builder, reader->instruction->detail, result, get_part(reader, vector, i), "");
    return result;
}

const struct instruction COMPOSITE_INSTRUCTIONS[] = {
    {OP(CompositeConstruct), construct},
    {OP(CompositeExtract), extract},
    {OP(CompositeInsert), insert},
    {OP(VectorExtractDynamic), extract_dynamic},
    {OP(VectorInsertDynamic), insert_dynamic},
    {OP(VectorShuffle), shuffle},
    {OP(CopyObject), copy},
    {OP(CopyLogical), copy_logical},
    {OP(Select), choose},
    {OP(Any), reduce_booleans, LLVMOr},
    {OP(All), reduce_booleans, LLVMAnd},
    {0},
};
