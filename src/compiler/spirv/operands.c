// Reads the current instruction: its opcode, its operands and its result.
#include "compiler/spirv/reader.h"

// LLVM walks a constant expression as a tree, which a few instructions can make huge.
enum { MAX_CONSTANT_WEIGHT = 256 };

void refuse(struct reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = job_vformat(reader->job, format, arguments);
    va_end(arguments);
    job_fail(reader->job, NULL, "SPIR-V, %s at word %zu: %s",
             reader->instruction ? reader->instruction->name : "the instruction", reader->start, message);
}

static unsigned integer_width(LLVMTypeRef type) {
    return LLVMGetTypeKind(scalar_of(type)) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(scalar_of(type)) : 0;
}

bool holds_booleans(LLVMTypeRef type) { return integer_width(type) == 1; }
bool holds_integers(LLVMTypeRef type) { return integer_width(type) > 1; }

// ---- Results ----

void begin_result(struct reader *reader) {
    struct type *type = next_type(reader);
    ENSURE(reader, type->parts || type->opcode == SpvOpTypeVoid, "there are no values of the result's type");
    reader->result = next_new_id(reader, ENTITY_OTHER); // not yet a value that an operand could name
    reader->result->type = type;
    reader->type = type->llvm;
    reader->marks = reader->weight = 0;
}

void finish_result(struct reader *reader, LLVMValueRef value) {
    struct entity *result = reader->result;
    ENSURE(reader, LLVMTypeOf(value) == reader->type, "the result has the wrong type");
    if (!result->type->parts) return;
    ENSURE(reader, LLVMIsConstant(value) || result->type->parts <= MAX_VALUE_PARTS,
           "the result has more than the limit of %d parts", MAX_VALUE_PARTS);
    bool is_expression = LLVMIsAConstantExpr(value) || (LLVMIsConstant(value) && reader->weight);
    result->weight = is_expression && !LLVMIsAConstantInt(value) ? reader->weight + 1 : 0;
    if (result->weight > MAX_CONSTANT_WEIGHT) {
        ENSURE(reader, reader->body.function, "the constant has more than %d operations", MAX_CONSTANT_WEIGHT);
        value = LLVMBuildFreeze(reader->builder, value, "");
        result->weight = 0;
    }
    if (is_address(reader->type)) result->decorations.marks |= reader->marks;
    result->kind = ENTITY_VALUE;
    result->value = value;
    result->scope = reader->body.function;
}

// ---- Instructions ----

static const void *opcode_key(uint32_t opcode) { return (const void *)(((uintptr_t)opcode + 1) * sizeof(max_align_t)); }

void add_instructions(struct reader *reader, const struct instruction *table) {
    for (; table->name; table++) map_put(&reader->instructions, opcode_key(table->opcode), (void *)table);
}

const struct instruction *find_instruction(struct reader *reader, uint32_t opcode) {
    const struct instruction *instruction = map_get(&reader->instructions, opcode_key(opcode));
    ENSURE(reader, instruction, "opcode %u is not supported", opcode);
    return instruction;
}

void seek_instruction(struct reader *reader, size_t start) {
    reader->start = start;
    reader->at = start + 1;
    reader->end = start + length_at(reader->spirv, start);
    reader->instruction = NULL;
    reader->instruction = find_instruction(reader, opcode_at(reader->spirv, start));
}

void skip_operands(struct reader *reader) { reader->at = reader->end; }

// ---- Operands ----

enum { MAX_NAME_LENGTH = 1024 };

static const char *const KIND_NAMES[] = {
    [ENTITY_TYPE] = "a type",
    [ENTITY_VALUE] = "a value",
    [ENTITY_FUNCTION] = "a function",
    [ENTITY_GROUP] = "a group of decorations",
};

uint32_t next_word(struct reader *reader) {
    ENSURE(reader, has_operand(reader), "it has too few operands");
    return word_at(reader->spirv, reader->at++);
}

// In either byte order, a word's lowest byte is its first character.
const char *next_string(struct reader *reader) {
    char *string = job_allocate(reader->job, reader->end - reader->at + 1, sizeof(uint32_t));
    for (char *next = string;;) {
        uint32_t word = next_word(reader);
        for (unsigned shift = 0; shift < 32; shift += 8)
            if (!(*next++ = (char)(word >> shift))) return string;
    }
}

const char *next_name(struct reader *reader) {
    return job_format(reader->job, "%.*s", MAX_NAME_LENGTH, next_string(reader));
}

// ---- Ids ----

struct entity *entity_of(struct reader *reader, uint32_t id) {
    ENSURE(reader, id && id < word_at(reader->spirv, WORD_BOUND), "id %u is out of bounds", id);
    const void *key = (const void *)(id * sizeof(max_align_t));
    struct entity *entity = map_get(&reader->entities, key);
    if (entity) return entity;
    entity = job_allocate(reader->job, 1, sizeof *entity);
    entity->id = id;
    map_put(&reader->entities, key, entity);
    return entity;
}

struct entity *next_id(struct reader *reader) { return entity_of(reader, next_word(reader)); }

struct entity *next_new_id(struct reader *reader, enum entity_kind kind) {
    struct entity *entity = next_id(reader);
    ENSURE(reader, entity->kind == ENTITY_UNDEFINED, "%%%u is defined twice", entity->id);
    entity->kind = kind;
    return entity;
}

struct entity *next_entity(struct reader *reader, enum entity_kind kind) {
    struct entity *entity = next_id(reader);
    ENSURE(reader, entity->kind != ENTITY_UNDEFINED, "%%%u is not defined", entity->id);
    ENSURE(reader, entity->kind == kind, "%%%u is not %s", entity->id, KIND_NAMES[kind]);
    return entity;
}

struct type *next_type(struct reader *reader) { return next_entity(reader, ENTITY_TYPE)->type; }

// ---- Values ----

struct operand next_operand(struct reader *reader) {
    const struct entity *entity = next_entity(reader, ENTITY_VALUE);
    ENSURE(reader, !entity->scope || entity->scope == reader->body.function, "%%%u belongs to another function",
           entity->id);
    ENSURE(reader, entity->type->parts <= MAX_VALUE_PARTS, "%%%u has more than the limit of %d parts", entity->id,
           MAX_VALUE_PARTS);
    reader->marks |= entity->decorations.marks & (MARK_PACKED | MARK_VOLATILE);
    reader->weight += entity->weight;
    return (struct operand){entity->build ? entity->build(reader, entity) : entity->value, entity->type, entity};
}

static struct operand next_such(struct reader *reader, bool (*fits)(LLVMTypeRef type), const char *description) {
    struct operand operand = next_operand(reader);
    ENSURE(reader, fits(operand.type->llvm), "%%%u is not %s", operand.entity->id, description);
    return operand;
}

struct operand next_pointer(struct reader *reader) {
    struct operand operand = next_operand(reader);
    ENSURE(reader, operand.type->opcode == SpvOpTypePointer, "%%%u is not a pointer", operand.entity->id);
    return operand;
}

LLVMValueRef next_value(struct reader *reader, LLVMTypeRef type) {
    struct operand operand = next_operand(reader);
    ENSURE(reader, operand.type->llvm == type, "%%%u has the wrong type", operand.entity->id);
    return operand.value;
}

static bool is_integer(LLVMTypeRef type) { return holds_integers(type) && !is_vector(type); }

LLVMValueRef next_integers(struct reader *reader) { return next_such(reader, holds_integers, "of integers").value; }
LLVMValueRef next_reals(struct reader *reader) { return next_such(reader, holds_reals, "of reals").value; }

LLVMValueRef next_integer(struct reader *reader, unsigned bits) {
    LLVMValueRef value = next_such(reader, is_integer, "an integer").value;
    return LLVMBuildIntCast2(reader->builder, value, integer_type(reader->job, bits), false, "");
}

// ---- Constants ----

LLVMValueRef next_constant(struct reader *reader, LLVMTypeRef type) {
    const struct entity *entity = next_entity(reader, ENTITY_VALUE);
    ENSURE(reader, !entity->scope && !entity->build, "%%%u is not a constant that can be stored", entity->id);
    ENSURE(reader, entity->type->llvm == type, "%%%u has the wrong type", entity->id);
    reader->weight = max_size(reader->weight, entity->weight);
    return entity->value;
}

uint64_t number_of(struct reader *reader, const struct entity *entity) {
    bool is_number = entity->kind == ENTITY_VALUE && entity->type->opcode == SpvOpTypeInt;
    ENSURE(reader, is_number && LLVMIsAConstantInt(entity->value), "%%%u is not an integer constant", entity->id);
    return LLVMConstIntGetZExtValue(entity->value);
}

uint64_t next_number(struct reader *reader) { return number_of(reader, next_id(reader)); }
