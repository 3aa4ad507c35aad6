// Goes through a module's instructions, and hands each to its handler.
#include "compiler/spirv/reader.h"
#include "compiler/ir/dialect.h"
#include "compiler/spirv/translate.h"

// LLVM walks a constant expression as a tree, which a few instructions can make huge.
enum { MAX_CONSTANT_WEIGHT = 256 };

static const struct instruction *const TABLES[] = {
    ARITHMETIC_INSTRUCTIONS, ATOMIC_INSTRUCTIONS,     COMPOSITE_INSTRUCTIONS,  CONSTANT_INSTRUCTIONS,
    CONTROL_INSTRUCTIONS,    CONVERSION_INSTRUCTIONS, DECORATION_INSTRUCTIONS, ENVIRONMENT_INSTRUCTIONS,
    FUNCTION_INSTRUCTIONS,   GROUP_INSTRUCTIONS,      IMAGE_INSTRUCTIONS,      INTEGER_INSTRUCTIONS,
    KERNEL_INSTRUCTIONS,     LIBRARY_INSTRUCTIONS,    LINE_INSTRUCTIONS,       MEMORY_INSTRUCTIONS,
    TYPE_INSTRUCTIONS,       VARIABLE_INSTRUCTIONS,
};

enum {
    FINITE_MATH = LLVMFastMathNoNaNs | LLVMFastMathNoInfs,
    UNSAFE_MATH = LLVMFastMathAll & ~FINITE_MATH,
};

// As Clang applies them to a source.
static const struct {
    const char *option;
    LLVMFastMathFlags flags;
} MATHS_OPTIONS[] = {
    {"-cl-no-signed-zeros", LLVMFastMathNoSignedZeros},
    {"-cl-finite-math-only", FINITE_MATH},
    {"-cl-unsafe-math-optimizations", UNSAFE_MATH},
    {"-cl-fast-relaxed-math", LLVMFastMathAll},
};

void refuse(struct reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = job_vformat(reader->job, format, arguments);
    va_end(arguments);
    job_fail(reader->job, NULL, "SPIR-V, %s at word %zu: %s",
             reader->instruction ? reader->instruction->name : "the instruction", reader->start, message);
}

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

static void check_place(struct reader *reader) {
    static const char *const PLACES[] = {
        [IN_BLOCK] = "in a block", [IN_MODULE] = "outside functions", [IN_FUNCTION] = "between a function's blocks"};
    enum place here = reader->body.label ? IN_BLOCK : reader->body.function ? IN_FUNCTION : IN_MODULE;
    enum place place = reader->instruction->place;
    ENSURE(reader, place == ANYWHERE || place == here, "it belongs %s, not %s", PLACES[place], PLACES[here]);
}

static void read_instruction(struct reader *reader) {
    check_place(reader);
    if (reader->instruction->compute) {
        begin_result(reader);
        finish_result(reader, reader->instruction->compute(reader));
    } else {
        reader->instruction->read(reader);
    }
    ENSURE(reader, !has_operand(reader), "it has too many operands");
    if (!reader->body.label) end_line(reader);
}

// ---- The module ----

static LLVMFastMathFlags allowed_fast_math(const struct options *options) {
    LLVMFastMathFlags flags = LLVMFastMathNone;
    for (size_t i = 0; i < options->clang_argument_count; i++)
        for (size_t j = 0; j < COUNT_OF(MATHS_OPTIONS); j++)
            if (!strcmp(options->clang_arguments[i], MATHS_OPTIONS[j].option)) flags |= MATHS_OPTIONS[j].flags;
    return flags;
}

void spirv_translate(struct job *job, const struct spirv *spirv, const struct options *options, bool is_whole_program) {
    struct reader reader = {
        .job = job,
        .builder = job->builder,
        .spirv = spirv,
        .options = options,
        .fast_math = allowed_fast_math(options),
        .may_contract = is_whole_program, // or a kernel that forbids it could call this code
        .instructions = {job},
        .entities = {job},
        .modes = {job},
    };
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const struct instruction *instruction = TABLES[i]; instruction->name; instruction++)
            map_put(&reader.instructions, opcode_key(instruction->opcode), (void *)instruction);

    job->module = LLVMModuleCreateWithNameInContext("program", job->context);
    LLVMSetTarget(job->module, DIALECT_TRIPLE);
    LLVMSetDataLayout(job->module, DIALECT_DATA_LAYOUT);
    for (size_t at = HEADER_WORDS; at < spirv->word_count; at = reader.end) {
        seek_instruction(&reader, at);
        read_instruction(&reader);
    }
    build_kernels(&reader);
    job_verify(job);
}
