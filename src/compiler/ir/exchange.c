// Writes an exchange as a call, and reads it back.
#include "compiler/ir/exchange.h"

enum { KIND, VALUE, OPERAND, COMBINER, IDENTITY, MASK, ARGUMENT_COUNT };

// In LLVM's encoding of the `memory` attribute. An exchange keeps its place among the others, but not among loads and
// stores.
enum { CHANGES_INACCESSIBLE_MEMORY = 3 << 2 };

static LLVMValueRef declare(struct job *job, LLVMValueRef arguments[ARGUMENT_COUNT]) {
    LLVMTypeRef type = LLVMTypeOf(arguments[VALUE]), types[ARGUMENT_COUNT];
    const char *name =
        job_format(job, PLACEHOLDER_EXCHANGE "%c%zu", holds_reals(type) ? 'f' : 'i', bits_of_type(job, type));
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    if (function) return function;
    for (unsigned i = 0; i < ARGUMENT_COUNT; i++) types[i] = LLVMTypeOf(arguments[i]);
    function = LLVMAddFunction(job->module, name, LLVMFunctionType(type, types, ARGUMENT_COUNT, false));
    static const char *const ATTRIBUTES[] = {"convergent", "nomerge", "nounwind", "willreturn"};
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++)
        add_attribute(job, function, LLVMAttributeFunctionIndex, ATTRIBUTES[i], 0);
    add_attribute(job, function, LLVMAttributeFunctionIndex, "memory", CHANGES_INACCESSIBLE_MEMORY);
    return function;
}

LLVMValueRef build_exchange(struct job *job, struct exchange exchange) {
    LLVMValueRef arguments[] = {
        [KIND] = integer(job, 32, exchange.kind),
        [VALUE] = exchange.value,
        [OPERAND] = exchange.operand ?: integer(job, 32, 0),
        [COMBINER] = integer(job, 32, exchange.combiner),
        [IDENTITY] = exchange.identity ?: LLVMConstNull(LLVMTypeOf(exchange.value)),
        [MASK] = exchange.mask ?: integer(job, 32, 0),
    };
    return build_call_to(job, declare(job, arguments), arguments, ARGUMENT_COUNT);
}

struct exchange read_exchange(LLVMValueRef call) {
    return (struct exchange){
        .kind = LLVMConstIntGetZExtValue(LLVMGetOperand(call, KIND)),
        .value = LLVMGetOperand(call, VALUE),
        .operand = LLVMGetOperand(call, OPERAND),
        .combiner = LLVMConstIntGetZExtValue(LLVMGetOperand(call, COMBINER)),
        .identity = LLVMGetOperand(call, IDENTITY),
        .mask = LLVMGetOperand(call, MASK),
    };
}

bool has_exchanges(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module)
        if (starts_with(value_name(function), PLACEHOLDER_EXCHANGE) && LLVMGetFirstUse(function)) return true;
    return false;
}

unsigned cluster_size(struct job *job, LLVMValueRef call) {
    LLVMValueRef size = LLVMIsAConstantInt(LLVMGetOperand(call, OPERAND));
    uint64_t lanes = size ? LLVMConstIntGetZExtValue(size) : 0;
    if (!is_power_of_two(lanes)) job_fail(job, call, "the size of a cluster must be a constant power of two");
    return min_size(lanes, job->target->sub_group_size);
}

LLVMValueRef build_combined(struct job *job, enum combiner combiner, LLVMValueRef a, LLVMValueRef b) {
    static const struct form {
        LLVMOpcode opcode;
        const char *intrinsic;
    } FORMS[][2] = {
        [COMBINER_ADD] = {{LLVMAdd}, {LLVMFAdd}},
        [COMBINER_MUL] = {{LLVMMul}, {LLVMFMul}},
        [COMBINER_MIN] = {{LLVMCall, "llvm.smin"}, {LLVMCall, "llvm.minnum"}},
        [COMBINER_MAX] = {{LLVMCall, "llvm.smax"}, {LLVMCall, "llvm.maxnum"}},
        [COMBINER_UNSIGNED_MIN] = {{LLVMCall, "llvm.umin"}},
        [COMBINER_UNSIGNED_MAX] = {{LLVMCall, "llvm.umax"}},
        [COMBINER_AND] = {{LLVMAnd}},
        [COMBINER_OR] = {{LLVMOr}},
        [COMBINER_XOR] = {{LLVMXor}},
    };
    const struct form *form = &FORMS[combiner][holds_reals(LLVMTypeOf(a))];
    if (form->intrinsic) return build_intrinsic(job, form->intrinsic, LLVMTypeOf(a), (LLVMValueRef[]){a, b}, 2);
    return LLVMBuildBinOp(job->builder, form->opcode, a, b, "");
}
