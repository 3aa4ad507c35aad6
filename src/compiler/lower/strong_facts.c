// Turns a launch's strong facts into constants, and into attributes of the kernel's pointers.
#include "compiler/edit.h"
#include "compiler/lower/steps.h"

// ---- Where pointers come from ----

// A pointer that was kept in memory or in an integer may lead into any buffer, even one that is also an argument.
static bool has_visible_origin(LLVMValueRef pointer) {
    LLVMValueRef callee = called_function(pointer);
    if (callee) return !LLVMIsDeclaration(callee);
    return LLVMIsAAllocaInst(pointer) || LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer) ||
           LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer);
}

static bool may_be_global(LLVMValueRef value) {
    return is_pointer_in(value, ADDRESS_GLOBAL) || is_pointer_in(value, ADDRESS_PRIVATE);
}

static bool is_plain(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction) && may_be_global(LLVMGetOperand(instruction, 0)))
        return false;
    return !may_be_global(instruction) || has_visible_origin(instruction);
}

bool has_plain_pointers(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (!is_plain(instruction)) return false;
    return true;
}

// ---- Constants ----

LLVMValueRef build_opaque_copy(struct job *job, const char *name, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    const char *symbol = job_format(job, "%s.%u.%u.%zu", name, LLVMGetTypeKind(scalar_of(type)),
                                    is_vector(type) ? LLVMGetVectorSize(type) : 0, bits_of_type(job, type));
    LLVMValueRef function = LLVMGetNamedFunction(job->module, symbol);
    if (!function) {
        function = LLVMAddFunction(job->module, symbol, LLVMFunctionType(type, &type, 1, false));
        mark_pure(job, function);
        add_attribute(job, function, LLVMAttributeFunctionIndex, "speculatable", 0);
    }
    return build_call_to(job, function, &value, 1);
}

LLVMValueRef build_late_constant(struct job *job, uint64_t value) {
    LLVMValueRef constant = build_opaque_copy(job, LATE_CONSTANT, integer(job, 32, value));
    set_result_limit(job, constant, UINT64_C(1) << 31);
    return constant;
}

static void reveal_constants(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!starts_with(value_name(function), LATE_CONSTANT)) continue;
        FOR_EACH_USE (use, function) replace_instruction(LLVMGetUser(use), LLVMGetOperand(LLVMGetUser(use), 0));
        LLVMDeleteFunction(function);
    }
}

// ---- Arguments ----

static void describe_pointer(struct job *job, const struct lowered_kernel *kernel, LLVMValueRef function,
                             unsigned index) {
    if (kernel->allows_noalias) add_attribute(job, function, index + 1, "noalias", 0);
    if (!is_known(&kernel->facts->strong, FACT_ALIGNED)) return;
    LLVMAttributeRef stated = get_attribute(function, index + 1, "align");
    if (stated && LLVMGetEnumAttributeValue(stated) >= FACT_ALIGNMENT) return;
    remove_attribute(function, index + 1, "align");
    add_attribute(job, function, index + 1, "align", FACT_ALIGNMENT);
}

void apply_strong_facts(struct job *job, const struct lowered_kernel *kernel, LLVMValueRef function) {
    const struct strong_facts *facts = &kernel->facts->strong;
    reveal_constants(job);
    for (unsigned i = 0, fact = FACT_INTEGER; i < kernel->description->argument_count; i++) {
        const struct argument_description *argument = &kernel->description->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT)
            describe_pointer(job, kernel, function, i);
        if (!argument->is_integer || fact == STRONG_FACT_COUNT) continue;
        LLVMValueRef parameter = LLVMGetParam(function, i);
        if (is_known(facts, fact))
            LLVMReplaceAllUsesWith(parameter, integer(job, integer_bits(parameter), facts->values[fact]));
        fact++;
    }
}
