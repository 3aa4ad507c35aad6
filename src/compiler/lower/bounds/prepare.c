// Readies a whole program for its checks: hides from LLVM whatever would let it fold a faulty access, and notes the
// size and the name of each variable while it still has them.
#include "compiler/ir/constants.h"
#include "compiler/ir/dialect.h"
#include "compiler/lower/bounds/bounds.h"

// Clang puts the function's name and a dot before that of a variable in it, and a dot and a number may follow any.
static const char *plain_name(struct job *job, LLVMValueRef value) {
    char *name = job_format(job, "%s", source_name(job, value)), *dot;
    while ((dot = strrchr(name, '.')) && !dot[1 + strspn(dot + 1, "0123456789")]) *dot = '\0';
    return dot ? dot + 1 : name;
}

static const char *describe_variable(struct job *job, LLVMValueRef variable) {
    const char *kind = is_pointer_in(variable, ADDRESS_LOCAL) ? "local variable"
                       : LLVMIsGlobalConstant(variable)       ? "constant"
                                                              : "variable";
    const char *name = plain_name(job, variable);
    if (starts_with(value_name(variable), ".str")) return "a string literal";
    return *name ? job_format(job, "the %s '%s'", kind, name) : job_format(job, "a %s", kind);
}

static LLVMValueRef mark_variable(struct job *job, LLVMValueRef variable, void *unused) {
    (void)unused;
    LLVMValueRef operands[MARKER_OPERANDS] = {
        [MARKER_ADDRESS] = variable,
        [MARKER_SIZE] = integer(job, 64, size_of_type(job, LLVMGlobalGetValueType(variable))),
        [MARKER_NAME] = build_text(job, describe_variable(job, variable)),
    };
    LLVMTypeRef types[MARKER_OPERANDS] = {LLVMTypeOf(variable), integer_type(job, 64), integer_type(job, 64)};
    const char *name = job_format(job, VARIABLE_MARKER "%u", LLVMGetPointerAddressSpace(LLVMTypeOf(variable)));
    LLVMValueRef marker = LLVMGetNamedFunction(job->module, name);
    if (!marker) marker = LLVMAddFunction(job->module, name, LLVMFunctionType(*types, types, MARKER_OPERANDS, false));
    return build_call_to(job, marker, operands, MARKER_OPERANDS);
}

// The holder is a function or a call. It is not to be inlined with the built-ins, and may now end in a fault.
static void drop_promises(LLVMValueRef holder, unsigned parameter_count) {
    static const char *const OF_FUNCTIONS[] = {"alwaysinline", "memory", "willreturn", "speculatable"};
    static const char *const OF_POINTERS[] = {"dereferenceable", "dereferenceable_or_null", "nonnull"};
    for (size_t i = 0; i < COUNT_OF(OF_FUNCTIONS); i++)
        remove_attribute(holder, LLVMAttributeFunctionIndex, OF_FUNCTIONS[i]);
    for (unsigned index = LLVMAttributeReturnIndex; index <= parameter_count; index++)
        for (size_t i = 0; i < COUNT_OF(OF_POINTERS); i++) remove_attribute(holder, index, OF_POINTERS[i]);
}

static void prepare_instruction(struct job *job, LLVMValueRef instruction) {
    (void)job;
    if (LLVMIsAGetElementPtrInst(instruction)) LLVMGEPSetNoWrapFlags(instruction, 0);
    if (is_checked(called_function(instruction))) drop_promises(instruction, LLVMGetNumArgOperands(instruction));
}

void prepare_bounds_checks(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function)) continue;
        set_string_attribute(function, ATTRIBUTE_CHECKED, plain_name(job, function));
        drop_promises(function, LLVMCountParams(function));
        build_at_start(job, function);
        replace_addresses(job, function, mark_variable, NULL);
    }
    visit_instructions(job, prepare_instruction);
}
