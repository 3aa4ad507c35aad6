// Conversions. One that rounds or saturates calls OpenCL C's convert_TYPE, and the others are LLVM's casts.
#include "compiler/ir/undefined.h"
#include "compiler/spirv/reader.h"

enum {
    FROM_REAL = 1 << 0,
    FROM_SIGNED = 1 << 1,
    TO_REAL = 1 << 2,
    TO_SIGNED = 1 << 3,
    SATURATES = 1 << 4,
};

const char *rounding_suffix(struct reader *reader, uint32_t mode) {
    static const char *const SUFFIXES[] = {[SpvFPRoundingModeRTE] = "_rte",
                                           [SpvFPRoundingModeRTZ] = "_rtz",
                                           [SpvFPRoundingModeRTP] = "_rtp",
                                           [SpvFPRoundingModeRTN] = "_rtn"};
    ENSURE(reader, mode < COUNT_OF(SUFFIXES), "rounding mode %u is unknown", mode);
    return SUFFIXES[mode];
}

static LLVMValueRef cast_number(struct reader *reader, LLVMValueRef value, int form) {
    LLVMBuilderRef builder = reader->builder;
    LLVMTypeRef type = reader->type;
    if (form & FROM_REAL && form & TO_REAL) return LLVMBuildFPCast(builder, value, type, "");
    if (form & TO_REAL) return LLVMBuildCast(builder, form & FROM_SIGNED ? LLVMSIToFP : LLVMUIToFP, value, type, "");
    if (!(form & FROM_REAL)) return LLVMBuildIntCast2(builder, value, type, form & FROM_SIGNED, "");
    if (reader->body.label) return build_real_to_integer(reader->job, value, type, form & TO_SIGNED);
    return LLVMBuildCast(builder, form & TO_SIGNED ? LLVMFPToSI : LLVMFPToUI, value, type, "");
}

static LLVMValueRef convert(struct reader *reader) {
    int form = reader->instruction->detail;
    LLVMTypeRef type = reader->type;
    LLVMValueRef value = form & FROM_REAL ? next_reals(reader) : next_integers(reader);
    ENSURE(reader,
           (form & TO_REAL ? holds_reals(type) : holds_integers(type)) &&
               component_count(type) == component_count(LLVMTypeOf(value)),
           "the result has the wrong type");
    struct option_word rounding = setting_of(reader->result, SETTING_ROUNDING);
    bool rounds = rounding.is_given && form & (FROM_REAL | TO_REAL);
    bool saturates = form & SATURATES || (has_mark(reader->result, MARK_SATURATED) && !(form & TO_REAL));
    if (!rounds && !saturates) return cast_number(reader, value, form);
    const char *name = job_format(reader->job, "convert_%s%s%s", number_type_name(reader, type, form & TO_SIGNED),
                                  saturates ? "_sat" : "", rounds ? rounding_suffix(reader, rounding.value) : "");
    return as_pure(reader, CALL_BUILTIN(reader, name, type,
                                        number_argument(reader, value, form & FROM_SIGNED ? SIGNED : UNSIGNED)));
}

// ---- Bits and pointers ----

static void require_pointer_result(struct reader *reader) {
    ENSURE(reader, reader->result->type->opcode == SpvOpTypePointer, "the result is not a pointer");
}

static LLVMValueRef pointer_to_integer(struct reader *reader) {
    ENSURE(reader, reader->result->type->opcode == SpvOpTypeInt, "the result is not an integer");
    return LLVMBuildPtrToInt(reader->builder, next_pointer(reader).value, reader->type, "");
}

static LLVMValueRef integer_to_pointer(struct reader *reader) {
    require_pointer_result(reader);
    return LLVMBuildIntToPtr(reader->builder, next_integer(reader, 64), reader->type, "");
}

// NVPTX converts only to and from generic addresses.
static LLVMValueRef cast_pointer(struct reader *reader, LLVMValueRef pointer) {
    if (LLVMTypeOf(pointer) == reader->type) return pointer;
    pointer = LLVMBuildPointerCast(reader->builder, pointer, pointer_type(reader->job, ADDRESS_PRIVATE), "");
    return LLVMBuildPointerCast(reader->builder, pointer, reader->type, "");
}

static LLVMValueRef change_space(struct reader *reader) {
    require_pointer_result(reader);
    return cast_pointer(reader, next_pointer(reader).value);
}

static bool has_bits(const struct type *type) {
    return type->opcode == SpvOpTypePointer || holds_integers(type->llvm) || holds_reals(type->llvm);
}

static LLVMValueRef reinterpret(struct reader *reader) {
    LLVMBuilderRef builder = reader->builder;
    struct operand from = next_operand(reader);
    LLVMTypeRef type = reader->type, word = integer_type(reader->job, 64);
    if (from.type->llvm == type) return from.value;
    ENSURE(reader,
           has_bits(from.type) && has_bits(reader->result->type) &&
               bits_of_type(reader->job, from.type->llvm) == bits_of_type(reader->job, type),
           "it needs numbers or pointers of the same size");
    if (is_address(from.type->llvm) && is_address(type)) return cast_pointer(reader, from.value);
    LLVMValueRef bits = is_address(from.type->llvm) ? LLVMBuildPtrToInt(builder, from.value, word, "") : from.value;
    if (!is_address(type)) return LLVMBuildBitCast(builder, bits, type, "");
    return LLVMBuildIntToPtr(builder, LLVMBuildBitCast(builder, bits, word, ""), type, "");
}

static LLVMValueRef checked_cast(struct reader *reader) {
    LLVMTypeRef generic = pointer_type(reader->job, ADDRESS_PRIVATE);
    LLVMValueRef pointer = next_value(reader, generic);
    require_pointer_result(reader);
    uint32_t storage = next_word(reader);
    const char *symbol = storage == SpvStorageClassCrossWorkgroup ? "__to_global"
                         : storage == SpvStorageClassWorkgroup    ? "__to_local"
                         : storage == SpvStorageClassFunction     ? "__to_private"
                                                                  : NULL;
    ENSURE(reader, symbol && storage == reader->result->type->storage, "it cannot cast to storage class %u", storage);
    return call_symbol(reader, symbol, LLVMFunctionType(reader->type, &generic, 1, false), &pointer, 1);
}

// The flags for local and global memory are SPIR-V's, shifted.
static LLVMValueRef pointer_semantics(struct reader *reader) {
    struct argument pointer = {next_value(reader, pointer_type(reader->job, ADDRESS_PRIVATE)), "PU9CLgenericv"};
    LLVMValueRef flags = CALL_BUILTIN(reader, "get_fence", integer_type(reader->job, 32), pointer);
    return LLVMBuildShl(reader->builder, flags, integer(reader->job, 32, SpvMemorySemanticsWorkgroupMemoryShift), "");
}

const struct instruction CONVERSION_INSTRUCTIONS[] = {
    {OP(ConvertFToU), convert, FROM_REAL},
    {OP(ConvertFToS), convert, FROM_REAL | TO_SIGNED},
    {OP(ConvertUToF), convert, TO_REAL},
    {OP(ConvertSToF), convert, FROM_SIGNED | TO_REAL},
    {OP(UConvert), convert},
    {OP(SConvert), convert, FROM_SIGNED | TO_SIGNED},
    {OP(FConvert), convert, FROM_REAL | TO_REAL},
    {OP(SatConvertSToU), convert, FROM_SIGNED | SATURATES},
    {OP(SatConvertUToS), convert, TO_SIGNED | SATURATES},
    {OP(ConvertPtrToU), pointer_to_integer},
    {OP(ConvertUToPtr), integer_to_pointer},
    {OP(PtrCastToGeneric), change_space},
    {OP(GenericCastToPtr), change_space},
    {OP(GenericCastToPtrExplicit), checked_cast},
    {OP(GenericPtrMemSemantics), pointer_semantics},
    {OP(Bitcast), reinterpret},
    {0},
};
