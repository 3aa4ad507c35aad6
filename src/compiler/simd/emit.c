// Generates the object, and bounds the stack that it uses by the sum of its functions' frames.
//
// Only the back end knows a frame's size, spills included, and the one way to learn it through the C API is the warning
// that the attribute "warn-stack-size" asks for.
#include "compiler/simd/simd.h"

#include <stdlib.h>

enum {
    CALL_MARGIN = 256,     // the return address and the red zone
    ROUTINE_MARGIN = 4096, // the C library's routines
};

struct listener {
    size_t total;
    LLVMDiagnosticHandler next;
    void *next_data;
};

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *data) {
    static const char PREFIX[] = "stack frame size (";
    struct listener *listener = data;
    char *message = LLVMGetDiagInfoDescription(info);
    const char *found = strstr(message, PREFIX);
    // Aligning the stack pointer can skip nearly as much again, since a frame is a multiple of its alignment.
    if (found)
        listener->total += 2 * strtoul(found + strlen(PREFIX), NULL, 10);
    else
        listener->next(info, listener->next_data);
    LLVMDisposeMessage(message);
}

// Arguments that a caller pushes are part of no frame.
static size_t bound_call(struct job *job, LLVMValueRef function) {
    size_t size = CALL_MARGIN;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMAttributeRef by_value = get_attribute(function, 1 + i, "byval");
        LLVMTypeRef type = by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetParam(function, i));
        size += round_up(size_of_type(job, type), sizeof(uint64_t));
    }
    return size;
}

size_t emit_object(struct job *job, struct blob *object) {
    struct listener *listener = job_allocate(job, 1, sizeof *listener);
    *listener = (struct listener){ROUTINE_MARGIN, LLVMContextGetDiagnosticHandler(job->context),
                                  LLVMContextGetDiagnosticContext(job->context)};
    FOR_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function)) continue;
        LLVMAddTargetDependentFunctionAttr(function, "warn-stack-size", "0");
        listener->total += bound_call(job, function);
    }
    LLVMContextSetDiagnosticHandler(job->context, on_diagnostic, listener);
    *object = job_emit(job);
    LLVMContextSetDiagnosticHandler(job->context, listener->next, listener->next_data);
    return listener->total;
}
