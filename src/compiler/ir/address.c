// Takes an address apart into a linear expression, as LLVM's basic alias analysis does. An extension is pushed through
// an operation only where its flags say that it does not wrap.
#include "compiler/ir/address.h"

#include "compiler/llvm/edit.h"

enum { MAX_DEPTH = 6 };

struct index_step next_index(struct job *job, LLVMValueRef address, unsigned operand, LLVMTypeRef *type) {
    if (*type && LLVMGetTypeKind(*type) == LLVMStructTypeKind) {
        unsigned field = LLVMConstIntGetZExtValue(LLVMGetOperand(address, operand));
        uint64_t offset = LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), *type, field);
        *type = LLVMStructGetTypeAtIndex(*type, field);
        return (struct index_step){.offset = offset};
    }
    *type = *type ? LLVMGetElementType(*type) : LLVMGetGEPSourceElementType(address);
    return (struct index_step){size_of_type(job, *type)};
}

// The count goes beyond MAX_TERMS if there is no room.
static void add_term(struct address *address, struct term term) {
    if (address->count < MAX_TERMS) address->terms[address->count] = term;
    address->count++;
}

static uint64_t constant_value(LLVMValueRef constant, LLVMOpcode extension) {
    return extension == LLVMZExt ? LLVMConstIntGetZExtValue(constant) : (uint64_t)LLVMConstIntGetSExtValue(constant);
}

static bool is_exact(LLVMValueRef operation, LLVMOpcode extension) {
    switch (LLVMGetInstructionOpcode(operation)) {
    case LLVMOr: return LLVMGetIsDisjoint(operation);
    case LLVMAdd:
    case LLVMMul:
    case LLVMShl: return !extension || (extension == LLVMSExt ? LLVMGetNSW(operation) : LLVMGetNUW(operation));
    default: return false;
    }
}

static void add_integer(struct address *address, struct term term, unsigned depth) {
    LLVMValueRef value = term.value;
    LLVMOpcode opcode = depth < MAX_DEPTH ? LLVMGetInstructionOpcode(value) : 0;
    if (LLVMIsAConstantInt(value)) {
        address->offset = (int64_t)(address->offset + term.scale * constant_value(value, term.extension));
    } else if ((opcode == LLVMSExt || opcode == LLVMZExt) && !term.extension) {
        term.extension = opcode == LLVMZExt && !LLVMGetNNeg(value) ? LLVMZExt : LLVMSExt;
        add_integer(address, (struct term){LLVMGetOperand(value, 0), term.scale, term.extension}, depth + 1);
    } else if ((opcode == LLVMAdd || opcode == LLVMOr) && is_exact(value, term.extension)) {
        for (unsigned i = 0; i < 2; i++)
            add_integer(address, (struct term){LLVMGetOperand(value, i), term.scale, term.extension}, depth + 1);
    } else if (opcode && is_exact(value, term.extension) && LLVMIsAConstantInt(LLVMGetOperand(value, 1))) {
        uint64_t factor = constant_value(LLVMGetOperand(value, 1), term.extension);
        term.scale *= opcode == LLVMShl ? UINT64_C(1) << factor % 64 : factor;
        add_integer(address, (struct term){LLVMGetOperand(value, 0), term.scale, term.extension}, depth + 1);
    } else {
        add_term(address, term);
    }
}

static bool has_wide_indices(LLVMValueRef address) {
    for (int i = 1; i < LLVMGetNumOperands(address); i++)
        if (integer_bits(LLVMGetOperand(address, i)) != 64 && !LLVMIsAConstantInt(LLVMGetOperand(address, i)))
            return false;
    return true;
}

struct address decompose_address(struct job *job, LLVMValueRef pointer) {
    struct address address = {0};
    LLVMValueRef base = pointer;
    for (unsigned depth = 0; depth < MAX_DEPTH && LLVMIsAGetElementPtrInst(base) && has_wide_indices(base); depth++) {
        LLVMTypeRef type = NULL;
        for (int i = 1; i < LLVMGetNumOperands(base); i++) {
            struct index_step step = next_index(job, base, i, &type);
            address.offset = (int64_t)(address.offset + step.offset);
            add_integer(&address, (struct term){LLVMGetOperand(base, i), step.scale}, 0);
        }
        base = LLVMGetOperand(base, 0);
    }
    add_term(&address, (struct term){base, 1});
    return address.count <= MAX_TERMS ? address : (struct address){{{pointer, 1}}, 1};
}

static unsigned count_term(const struct address *address, struct term term) {
    unsigned count = 0;
    for (const struct term *other = address->terms; other < address->terms + address->count; other++)
        count += other->value == term.value && other->scale == term.scale && other->extension == term.extension;
    return count;
}

bool same_terms(const struct address *a, const struct address *b) {
    for (unsigned i = 0; i < a->count; i++)
        if (count_term(a, a->terms[i]) != count_term(b, a->terms[i])) return false;
    return a->count == b->count;
}
