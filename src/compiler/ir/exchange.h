// Exchanges: the placeholders through which the work-items of a sub-group see each other's values. Every sub-group and
// work-group function is built on these, and each target has its own instructions for them.
#pragma once

#include "compiler/ir/dialect.h"
#include "compiler/llvm/edit.h"

// An exchange involves the active lanes. What a shuffle reads from any other is arbitrary, but not poison.
enum exchange_kind {
    EXCHANGE_MEMBERS, // a bit for each lane that the sub-group has, active or not. It needs no mask
    EXCHANGE_VOTE,    // a ballot at a branch, whose result is the mask of the lanes that take one way
    EXCHANGE_BALLOT,  // a bit for each lane whose value is not zero
    EXCHANGE_SHUFFLE, // the value of lane `operand`
    EXCHANGE_XOR,     // of lane ^ operand
    EXCHANGE_UP,      // of lane - operand
    EXCHANGE_DOWN,    // of lane + operand
    EXCHANGE_REDUCE,  // within clusters of `operand` lanes
    EXCHANGE_INCLUSIVE_SCAN,
    EXCHANGE_EXCLUSIVE_SCAN,
};

enum combiner {
    COMBINER_ADD,
    COMBINER_MUL,
    COMBINER_MIN,
    COMBINER_MAX,
    COMBINER_UNSIGNED_MIN,
    COMBINER_UNSIGNED_MAX,
    COMBINER_AND,
    COMBINER_OR,
    COMBINER_XOR,
};

struct exchange {
    enum exchange_kind kind;
    LLVMValueRef value;   // an i32; for a reduction or scan also an i64, float or double. The result has its type
    LLVMValueRef operand; // an i32, or null if the kind has none
    enum combiner combiner;
    LLVMValueRef identity; // of the combiner, or null if the kind has none
    LLVMValueRef mask;     // an i32 with a bit for each active lane, or null until lower/masks.c gives it
};

LLVMValueRef build_exchange(struct job *job, struct exchange exchange);
struct exchange read_exchange(LLVMValueRef call);

// The sub-group's barrier counts as one, but cannot be read.
static inline bool is_exchange(LLVMValueRef instruction) { return calls(instruction, PLACEHOLDER_EXCHANGE); }

// Whether the module has any.
bool has_exchanges(struct job *job);

// Of a reduction: a power of two up to the sub-group's size. Fails the job if the program gave no constant.
unsigned cluster_size(struct job *job, LLVMValueRef call);

// On scalars or vectors.
LLVMValueRef build_combined(struct job *job, enum combiner combiner, LLVMValueRef a, LLVMValueRef b);
