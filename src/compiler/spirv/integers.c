// Arithmetic on integers and Booleans, their bits, and their comparisons.
#include "compiler/spirv/reader.h"

// Producers use the integer instructions for Booleans too, where LLVM does.
static LLVMValueRef next_bits(struct reader *reader) {
    struct operand operand = next_operand(reader);
    ENSURE(reader, holds_integers(operand.type->llvm) || holds_booleans(operand.type->llvm),
           "%%%u is not of integers or Booleans", operand.entity->id);
    return operand.value;
}

static LLVMValueRef build_operation(struct reader *reader, LLVMOpcode opcode, LLVMValueRef left, LLVMValueRef right) {
    LLVMValueRef result = LLVMBuildBinOp(reader->builder, opcode, left, right, "");
    bool can_wrap = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl;
    if (!can_wrap || !LLVMIsAInstruction(result)) return result;
    LLVMSetNSW(result, has_mark(reader->result, MARK_NO_SIGNED_WRAP));
    LLVMSetNUW(result, has_mark(reader->result, MARK_NO_UNSIGNED_WRAP));
    return result;
}

static LLVMValueRef binary(struct reader *reader) {
    LLVMValueRef left = next_bits(reader);
    return build_operation(reader, reader->instruction->detail, left, next_value(reader, LLVMTypeOf(left)));
}

static LLVMValueRef negate(struct reader *reader) {
    LLVMValueRef value = next_integers(reader);
    return build_operation(reader, LLVMSub, LLVMConstNull(LLVMTypeOf(value)), value);
}

static LLVMValueRef invert(struct reader *reader) { return LLVMBuildNot(reader->builder, next_bits(reader), ""); }

static LLVMValueRef shift(struct reader *reader) {
    LLVMValueRef value = next_integers(reader), count = next_integers(reader);
    LLVMTypeRef type = LLVMTypeOf(value);
    ENSURE(reader, component_count(type) == component_count(LLVMTypeOf(count)), "the operands differ in length");
    count = LLVMBuildIntCast2(reader->builder, count, type, false, "");
    // A count that is too large may give any value, but LLVM would make it poison.
    LLVMValueRef most = LLVMConstInt(scalar_of(type), component_bits(reader, type) - 1, false);
    count = LLVMBuildAnd(reader->builder, count,
                         is_vector(type) ? build_broadcast(reader->job, most, component_count(type)) : most, "");
    return build_operation(reader, reader->instruction->detail, value, count);
}

// The remainder that has the sign of the divisor.
static LLVMValueRef modulo(struct reader *reader) {
    LLVMBuilderRef builder = reader->builder;
    LLVMValueRef dividend = next_integers(reader), divisor = next_value(reader, LLVMTypeOf(dividend));
    LLVMValueRef rest = LLVMBuildSRem(builder, dividend, divisor, ""), zero = LLVMConstNull(LLVMTypeOf(rest));
    LLVMValueRef signs_differ = LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildXor(builder, rest, divisor, ""), zero, "");
    LLVMValueRef moves = LLVMBuildAnd(builder, signs_differ, LLVMBuildIsNotNull(builder, rest, ""), "");
    return LLVMBuildSelect(builder, moves, LLVMBuildAdd(builder, rest, divisor, ""), rest, "");
}

static LLVMValueRef compare(struct reader *reader) {
    LLVMValueRef left = next_bits(reader), right = next_value(reader, LLVMTypeOf(left));
    return LLVMBuildICmp(reader->builder, reader->instruction->detail, left, right, "");
}

// ---- Results of two halves ----

static LLVMValueRef build_pair(struct reader *reader, LLVMValueRef low, LLVMValueRef high) {
    LLVMTypeRef halves[] = {LLVMTypeOf(low), LLVMTypeOf(low)};
    LLVMValueRef pair = LLVMGetPoison(LLVMStructTypeInContext(reader->job->context, halves, COUNT_OF(halves), false));
    return LLVMBuildInsertValue(reader->builder, LLVMBuildInsertValue(reader->builder, pair, low, 0, ""), high, 1, "");
}

static LLVMValueRef with_carry(struct reader *reader) {
    LLVMOpcode opcode = reader->instruction->detail;
    LLVMValueRef left = next_integers(reader), right = next_value(reader, LLVMTypeOf(left));
    LLVMValueRef low = LLVMBuildBinOp(reader->builder, opcode, left, right, "");
    LLVMValueRef carry = LLVMBuildICmp(reader->builder, LLVMIntULT, opcode == LLVMAdd ? low : left, right, "");
    return build_pair(reader, low, LLVMBuildZExt(reader->builder, carry, LLVMTypeOf(low), ""));
}

static LLVMValueRef multiply_extended(struct reader *reader) {
    enum signedness signedness = reader->instruction->detail;
    LLVMValueRef left = next_integers(reader), right = next_value(reader, LLVMTypeOf(left));
    LLVMValueRef high = CALL_BUILTIN(reader, "mul_hi", LLVMTypeOf(left), number_argument(reader, left, signedness),
                                     number_argument(reader, right, signedness));
    return build_pair(reader, LLVMBuildMul(reader->builder, left, right, ""), as_pure(reader, high));
}

// ---- Bits ----

static LLVMValueRef count_bits(struct reader *reader) {
    LLVMValueRef value = next_integers(reader);
    LLVMTypeRef type = LLVMTypeOf(value);
    ENSURE(reader, holds_integers(reader->type) && component_count(type) == component_count(reader->type),
           "the result has the wrong type");
    LLVMValueRef count = build_intrinsic(reader->job, "llvm.ctpop", type, &value, 1);
    return LLVMBuildIntCast2(reader->builder, count, reader->type, false, "");
}

static LLVMValueRef reverse_bits(struct reader *reader) {
    LLVMValueRef value = next_integers(reader);
    return build_intrinsic(reader->job, "llvm.bitreverse", LLVMTypeOf(value), &value, 1);
}

// The detail is how many operands come before the offset and the count.
static LLVMValueRef bit_field(struct reader *reader) {
    struct argument arguments[4];
    unsigned count = reader->instruction->detail + 2;
    ENSURE(reader, holds_integers(reader->type), "the result is not of integers");
    for (unsigned i = 0; i < count; i++)
        arguments[i] = number_argument(
            reader, i + 2 < count ? next_value(reader, reader->type) : next_integer(reader, 32), UNSIGNED);
    return as_pure(reader, call_builtin(reader, reader->instruction->text, reader->type, arguments, count));
}

// ---- Dot products ----

enum { FIRST_SIGNED = 1, SECOND_SIGNED = 2, ACCUMULATES = 4 };

static struct argument next_four_bytes(struct reader *reader, bool is_signed) {
    LLVMTypeRef bytes = LLVMVectorType(integer_type(reader->job, 8), 4);
    LLVMValueRef value = next_integers(reader);
    ENSURE(reader, LLVMTypeOf(value) == bytes || integer_bits(value) == 32, "it needs four bytes, packed or not");
    return number_argument(reader, LLVMBuildBitCast(reader->builder, value, bytes, ""), is_signed);
}

// The product is exact in 32 bits.
static LLVMValueRef dot(struct reader *reader) {
    int form = reader->instruction->detail;
    enum signedness signedness = form & FIRST_SIGNED ? SIGNED : UNSIGNED;
    struct argument left = next_four_bytes(reader, form & FIRST_SIGNED),
                    right = next_four_bytes(reader, form & SECOND_SIGNED);
    ENSURE(reader, reader->result->type->opcode == SpvOpTypeInt, "the result is not an integer");
    LLVMValueRef result = as_pure(reader, CALL_BUILTIN(reader, "dot", integer_type(reader->job, 32), left, right));
    result = LLVMBuildIntCast2(reader->builder, result, reader->type, signedness, "");
    if (form & ACCUMULATES) {
        struct argument sum = number_argument(reader, next_value(reader, reader->type), signedness);
        result = as_pure(
            reader, CALL_BUILTIN(reader, "add_sat", reader->type, number_argument(reader, result, signedness), sum));
    }
    ENSURE(reader, !has_operand(reader) || next_word(reader) == SpvPackedVectorFormatPackedVectorFormat4x8Bit,
           "the packed format is unknown");
    return result;
}

const struct instruction INTEGER_INSTRUCTIONS[] = {
    {OP(SNegate), negate},
    {OP(IAdd), binary, LLVMAdd},
    {OP(ISub), binary, LLVMSub},
    {OP(IMul), binary, LLVMMul},
    {OP(UDiv), binary, LLVMUDiv},
    {OP(SDiv), binary, LLVMSDiv},
    {OP(UMod), binary, LLVMURem},
    {OP(SRem), binary, LLVMSRem},
    {OP(SMod), modulo},
    {OP(IAddCarry), with_carry, LLVMAdd},
    {OP(ISubBorrow), with_carry, LLVMSub},
    {OP(UMulExtended), multiply_extended, UNSIGNED},
    {OP(SMulExtended), multiply_extended, SIGNED},
    {OP(ShiftLeftLogical), shift, LLVMShl},
    {OP(ShiftRightLogical), shift, LLVMLShr},
    {OP(ShiftRightArithmetic), shift, LLVMAShr},
    {OP(BitwiseAnd), binary, LLVMAnd},
    {OP(BitwiseOr), binary, LLVMOr},
    {OP(BitwiseXor), binary, LLVMXor},
    {OP(Not), invert},
    {OP(BitCount), count_bits},
    {OP(BitReverse), reverse_bits},
    {OP(BitFieldInsert), bit_field, 2, "bitfield_insert"},
    {OP(BitFieldSExtract), bit_field, 1, "bitfield_extract_signed"},
    {OP(BitFieldUExtract), bit_field, 1, "bitfield_extract_unsigned"},
    {OP(UDot), dot},
    {OP(SDot), dot, FIRST_SIGNED | SECOND_SIGNED},
    {OP(SUDot), dot, FIRST_SIGNED},
    {OP(UDotAccSat), dot, ACCUMULATES},
    {OP(SDotAccSat), dot, FIRST_SIGNED | SECOND_SIGNED | ACCUMULATES},
    {OP(SUDotAccSat), dot, FIRST_SIGNED | ACCUMULATES},
    {OP(LogicalAnd), binary, LLVMAnd},
    {OP(LogicalOr), binary, LLVMOr},
    {OP(LogicalNot), invert},
    {OP(LogicalEqual), compare, LLVMIntEQ},
    {OP(LogicalNotEqual), compare, LLVMIntNE},
    {OP(IEqual), compare, LLVMIntEQ},
    {OP(INotEqual), compare, LLVMIntNE},
    {OP(ULessThan), compare, LLVMIntULT},
    {OP(SLessThan), compare, LLVMIntSLT},
    {OP(UGreaterThan), compare, LLVMIntUGT},
    {OP(SGreaterThan), compare, LLVMIntSGT},
    {OP(ULessThanEqual), compare, LLVMIntULE},
    {OP(SLessThanEqual), compare, LLVMIntSLE},
    {OP(UGreaterThanEqual), compare, LLVMIntUGE},
    {OP(SGreaterThanEqual), compare, LLVMIntSGE},
    {0},
};
