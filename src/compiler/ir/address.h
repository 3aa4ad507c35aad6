// An address as a sum: of a pointer, of integers times constants, and of a constant.
#pragma once

#include "compiler/llvm/job.h"

enum { MAX_TERMS = 8 };

struct term {
    LLVMValueRef value;
    uint64_t scale;
    LLVMOpcode extension; // LLVMSExt or LLVMZExt if the value has fewer than 64 bits, otherwise 0
};

struct address {
    struct term terms[MAX_TERMS]; // the last is the pointer, with a scale of 1
    unsigned count;
    int64_t offset;
};

struct address decompose_address(struct job *job, LLVMValueRef pointer);

// Whether the two differ by their offsets alone.
bool same_terms(const struct address *a, const struct address *b);

// What an index of a getelementptr adds to the address: index * scale + offset.
struct index_step {
    uint64_t scale, offset;
};

// For operands 1, 2 and so on, in turn. `type` is null at first, and keeps the position.
struct index_step next_index(struct job *job, LLVMValueRef address, unsigned operand, LLVMTypeRef *type);

// Whether it yields a pointer to wherever one of its operands points.
static inline bool derives_pointer(LLVMValueRef user) {
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) || LLVMIsAPHINode(user) ||
           LLVMIsASelectInst(user) || LLVMIsAFreezeInst(user);
}
