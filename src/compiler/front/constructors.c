// Gathers the global constructors of C++ for OpenCL into one kernel, which the runtime launches before any other.
#include "compiler/edit.h"
#include "compiler/front/variables.h"

#include <stdlib.h>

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

bool gather_constructors(struct job *job) {
    LLVMValueRef list = LLVMGetNamedGlobal(job->module, "llvm.global_ctors");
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
