// Turns a launch's strong facts into constants, and into attributes of the kernel's pointers.
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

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

// ---- Arguments ----

static void describe_pointer(struct job *job, const struct lowered_kernel *kernel, unsigned index) {
    LLVMValueRef function = kernel->function;
    if (kernel->allows_noalias) add_attribute(job, function, index + 1, "noalias", 0);
    if (!is_known(&kernel->facts->strong, FACT_ALIGNED)) return;
    LLVMAttributeRef stated = get_attribute(function, index + 1, "align");
    if (stated && LLVMGetEnumAttributeValue(stated) >= FACT_ALIGNMENT) return;
    remove_attribute(function, index + 1, "align");
    add_attribute(job, function, index + 1, "align", FACT_ALIGNMENT);
}

void apply_strong_facts(struct job *job, const struct lowered_kernel *kernel) {
    const struct strong_facts *facts = &kernel->facts->strong;
    for (unsigned i = 0, fact = FACT_INTEGER; i < kernel->description->argument_count; i++) {
        const struct argument_description *argument = &kernel->description->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT) describe_pointer(job, kernel, i);
        if (!argument->is_integer || fact == STRONG_FACT_COUNT) continue;
        LLVMValueRef parameter = LLVMGetParam(kernel->function, i);
        if (is_known(facts, fact))
            LLVMReplaceAllUsesWith(parameter, integer(job, integer_bits(parameter), facts->values[fact]));
        fact++;
    }
}
