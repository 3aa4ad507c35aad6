// Writes LLVM's constants as the bytes of the variables' block, and notes the words that hold addresses within it.
#include "compiler/ir/address.h"
#include "compiler/link/variables.h"
#include "compiler/llvm/edit.h"

#include <stdlib.h>

struct writer {
    struct job *job;
    LLVMValueRef variable;
    const struct map *offsets;
    struct variable_block *block;
};

// The value of a constant: a number, plus the block's address `bases` times.
struct scalar {
    uint64_t number;
    int bases;
};

static _Noreturn void refuse(const struct writer *writer) {
    job_fail(writer->job, NULL, "the initial value of '%s' is not a supported constant", value_name(writer->variable));
}

static uint64_t element_offset(const struct writer *writer, LLVMValueRef address) {
    uint64_t offset = 0;
    LLVMTypeRef type = NULL;
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        if (!LLVMIsAConstantInt(index)) refuse(writer);
        struct index_step step = next_index(writer->job, address, i, &type);
        offset += LLVMConstIntGetSExtValue(index) * step.scale + step.offset;
    }
    return offset;
}

static struct scalar evaluate(const struct writer *writer, LLVMValueRef value) {
    if (LLVMIsNull(value) || LLVMIsUndef(value)) return (struct scalar){0};
    if (LLVMIsAConstantInt(value) && integer_bits(value) <= 64) return (struct scalar){LLVMConstIntGetZExtValue(value)};
    const size_t *offset = map_get(writer->offsets, value);
    if (offset) return (struct scalar){*offset, 1};
    if (!LLVMIsAConstantExpr(value)) refuse(writer);
    struct scalar a = evaluate(writer, LLVMGetOperand(value, 0)), b;
    switch (LLVMGetConstOpcode(value)) {
    case LLVMAddrSpaceCast: // on both devices, a global address is also the generic one
    case LLVMIntToPtr:
    case LLVMPtrToInt:
    case LLVMTrunc: return a;
    case LLVMGetElementPtr: return (struct scalar){a.number + element_offset(writer, value), a.bases};
    case LLVMAdd:
        b = evaluate(writer, LLVMGetOperand(value, 1));
        return (struct scalar){a.number + b.number, a.bases + b.bases};
    case LLVMSub:
        b = evaluate(writer, LLVMGetOperand(value, 1));
        return (struct scalar){a.number - b.number, a.bases - b.bases};
    default: refuse(writer);
    }
}

static void note_address(const struct writer *writer, size_t offset) {
    struct variable_block *block = writer->block;
    size_t count = block->address_count;
    if (!count || is_power_of_two(count))
        block->addresses =
            job_require(writer->job, reallocarray(block->addresses, count ? 2 * count : 1, sizeof offset));
    block->addresses[block->address_count++] = offset;
}

static void write_scalar(const struct writer *writer, LLVMValueRef value, size_t offset) {
    struct job *job = writer->job;
    size_t size = size_of_type(job, LLVMTypeOf(value));
    if (LLVMIsAConstantFP(value)) value = LLVMConstBitCast(value, integer_type(job, 8 * size));
    struct scalar scalar = evaluate(writer, value);
    if (size > sizeof scalar.number || (scalar.bases && (scalar.bases != 1 || size != sizeof scalar.number)))
        refuse(writer);
    memcpy(writer->block->content + offset, &scalar.number, size);
    if (scalar.bases) note_address(writer, offset);
}

static void write_value(const struct writer *writer, LLVMValueRef value, size_t offset) {
    struct job *job = writer->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsNull(value) || LLVMIsUndef(value)) return;
    if (LLVMIsAConstantDataSequential(value)) {
        size_t size;
        const char *bytes = LLVMGetRawDataValues(value, &size);
        memcpy(writer->block->content + offset, bytes, size);
    } else if (is_aggregate(type) || is_vector(type)) {
        if (!LLVMGetAggregateElement(value, 0)) refuse(writer);
        LLVMValueRef element;
        for (unsigned i = 0; (element = LLVMGetAggregateElement(value, i)); i++) {
            size_t within = LLVMGetTypeKind(type) == LLVMStructTypeKind
                                ? LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, i)
                                : i * size_of_type(job, LLVMTypeOf(element));
            write_value(writer, element, offset + within);
        }
    } else {
        write_scalar(writer, value, offset);
    }
}

void write_initial_value(struct job *job, LLVMValueRef variable, const struct map *offsets,
                         struct variable_block *block) {
    const size_t *offset = map_get(offsets, variable);
    write_value(&(struct writer){job, variable, offsets, block}, LLVMGetInitializer(variable), *offset);
}
