// Gathers the global constructors of C++ for OpenCL into one kernel, which the runtime launches before any other.
#include "compiler/link/variables.h"
#include "compiler/llvm/edit.h"

#include <stdlib.h>

#define LIST_NAME "llvm.global_ctors"

struct constructor {
    uint64_t priority;
    unsigned position;
    LLVMValueRef function;
};

static int compare_constructors(const void *left, const void *right) {
    const struct constructor *a = left, *b = right;
    if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

// For a static member of a template, Clang puts the variable's address in a field of another address space, which is
// not valid IR. The field is only a hint to linkers: a guard already keeps such a constructor from running twice.
void repair_constructor_list(struct job *job) {
    LLVMValueRef list = LLVMGetNamedGlobal(job->module, LIST_NAME);
    if (!list) return;
    LLVMTypeRef type = LLVMGetElementType(LLVMGlobalGetValueType(list));
    unsigned count = LLVMGetNumOperands(LLVMGetInitializer(list));
    LLVMValueRef *entries = job_allocate(job, count, sizeof *entries);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef entry = LLVMGetOperand(LLVMGetInitializer(list), i);
        LLVMValueRef fields[] = {LLVMGetOperand(entry, 0), LLVMGetOperand(entry, 1),
                                 LLVMConstNull(LLVMStructGetTypeAtIndex(type, 2))};
        entries[i] = LLVMConstNamedStruct(type, fields, COUNT_OF(fields));
    }
    LLVMSetInitializer(list, LLVMConstArray2(type, entries, count));
}

bool gather_constructors(struct job *job) {
    LLVMValueRef list = LLVMGetNamedGlobal(job->module, LIST_NAME);
    unsigned count = list && LLVMGetInitializer(list) ? LLVMGetNumOperands(LLVMGetInitializer(list)) : 0;
    if (!count) return false;
    struct constructor *constructors = job_allocate(job, count, sizeof *constructors);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef entry = LLVMGetOperand(LLVMGetInitializer(list), i);
        constructors[i] = (struct constructor){LLVMConstIntGetZExtValue(LLVMGetAggregateElement(entry, 0)), i,
                                               LLVMIsAFunction(LLVMGetAggregateElement(entry, 1))};
        if (!constructors[i].function || LLVMCountParams(constructors[i].function))
            job_fail(job, constructors[i].function, "a global constructor has to be a function without parameters");
    }
    qsort(constructors, count, sizeof *constructors, compare_constructors);

    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef kernel = LLVMAddFunction(job->module, CONSTRUCTOR_KERNEL, type);
    LLVMSetFunctionCallConv(kernel, LLVMPTXKernelCallConv);
    add_attribute(job, kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, kernel, ""));
    for (unsigned i = 0; i < count; i++) {
        // Clang makes a kernel of it, for runtimes that launch each one.
        LLVMSetFunctionCallConv(constructors[i].function, LLVMCCallConv);
        build_call_to(job, constructors[i].function, NULL, 0);
    }
    LLVMBuildRetVoid(job->builder);
    return true;
}
