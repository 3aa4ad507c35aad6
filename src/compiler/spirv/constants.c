// Constants. A specialisation constant gets its value here, so what follows cannot tell it from any other.
#include "compiler/spirv/reader.h"

#define MAX_CONSTANT_SIZE (256 * MIB)

void check_constant_size(struct reader *reader, const struct type *type) {
    ENSURE(reader, max_size(size_of_type(reader->job, type->llvm), type->parts) <= MAX_CONSTANT_SIZE,
           "the constant is larger than the limit of %zu MiB", MAX_CONSTANT_SIZE / MIB);
}

// The value that the application gave for the result, or else the module's.
static uint64_t specialised(struct reader *reader, uint64_t otherwise) {
    SpvOp opcode = reader->instruction->opcode;
    bool can_change =
        opcode == SpvOpSpecConstant || opcode == SpvOpSpecConstantTrue || opcode == SpvOpSpecConstantFalse;
    struct option_word id = setting_of(reader->result, SETTING_SPECIALISATION);
    const struct specialisation *constant = can_change && id.is_given ? spirv_constant(reader->spirv, id.value) : NULL;
    return constant && constant->is_set ? constant->value : otherwise;
}

static LLVMValueRef boolean(struct reader *reader) {
    return integer(reader->job, 1, specialised(reader, reader->instruction->detail) != 0);
}

static LLVMValueRef scalar(struct reader *reader) {
    SpvOp kind = reader->result->type->opcode;
    ENSURE(reader, kind == SpvOpTypeInt || kind == SpvOpTypeFloat, "it needs the type of a number");
    unsigned bits = component_bits(reader, reader->type);
    uint64_t value = next_word(reader);
    if (bits > 32) value |= (uint64_t)next_word(reader) << 32;
    value = specialised(reader, value) & UINT64_MAX >> (64 - bits);
    return LLVMConstBitCast(integer(reader->job, bits, value), reader->type);
}

static LLVMValueRef composite(struct reader *reader) {
    const struct type *type = reader->result->type;
    size_t count = reader->end - reader->at;
    ENSURE(reader, type->opcode == SpvOpTypeStruct || type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeVector,
           "it needs a vector, an array or a struct");
    ENSURE(reader, count == type->count, "it has %zu parts, and its type has %lu", count, type->count);
    check_constant_size(reader, type);
    LLVMValueRef *parts = job_allocate(reader->job, count, sizeof *parts);
    for (size_t i = 0; i < count; i++) parts[i] = next_constant(reader, type_of_part(reader, type, i)->llvm);
    if (type->opcode == SpvOpTypeVector) return LLVMConstVector(parts, count);
    if (type->opcode == SpvOpTypeArray) return LLVMConstArray2(type->element->llvm, parts, count);
    return LLVMConstNamedStruct(type->llvm, parts, count);
}

// Zero is an address in local memory, so there Clang's null is the generic one, converted.
static LLVMValueRef null(struct reader *reader) {
    ENSURE(reader, reader->result->type->parts, "there are no values of its type");
    LLVMValueRef zero = LLVMConstNull(reader->type);
    if (!is_pointer_in(zero, ADDRESS_LOCAL)) return zero;
    return LLVMConstAddrSpaceCast(LLVMConstNull(pointer_type(reader->job, ADDRESS_PRIVATE)), reader->type);
}

static LLVMValueRef undefined(struct reader *reader) { return LLVMGetUndef(reader->type); }

// The builder folds an operation on constants. It needs a function to stand in, which has to stay empty.
static LLVMValueRef operation(struct reader *reader) {
    const struct instruction *own = reader->instruction, *inner = find_instruction(reader, next_word(reader));
    ENSURE(reader, inner->compute && inner->place == IN_BLOCK, "%s does not yield a constant", inner->name);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(reader->job->context), NULL, 0, false);
    LLVMValueRef scratch = LLVMAddFunction(reader->job->module, "", type);
    begin_body(reader, scratch);
    reader->instruction = inner;
    LLVMValueRef value = inner->compute(reader);
    reader->instruction = own;
    // A division that is undefined stays an instruction, and the result may be any value.
    FOR_EACH_BLOCK (block, scratch)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (is_integer_division(instruction)) value = LLVMConstNull(LLVMTypeOf(value));
    ENSURE(reader, LLVMIsConstant(value), "%s does not yield a constant for these operands", inner->name);
    LLVMClearInsertionPosition(reader->builder);
    LLVMDeleteFunction(scratch);
    reader->body = (struct body_state){0};
    return value;
}

const struct instruction CONSTANT_INSTRUCTIONS[] = {
    {OP(ConstantTrue), boolean, true, .place = IN_MODULE},
    {OP(ConstantFalse), boolean, false, .place = IN_MODULE},
    {OP(Constant), scalar, .place = IN_MODULE},
    {OP(ConstantComposite), composite, .place = IN_MODULE},
    {OP(ConstantNull), null, .place = IN_MODULE},
    {OP(SpecConstantTrue), boolean, true, .place = IN_MODULE},
    {OP(SpecConstantFalse), boolean, false, .place = IN_MODULE},
    {OP(SpecConstant), scalar, .place = IN_MODULE},
    {OP(SpecConstantComposite), composite, .place = IN_MODULE},
    {OP(SpecConstantOp), operation, .place = IN_MODULE},
    {OP(Undef), undefined, .place = ANYWHERE},
    {0},
};
