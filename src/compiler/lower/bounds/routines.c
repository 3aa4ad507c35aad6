// Builds the calls of the checking mode's routines.
#include "compiler/lower/bounds/bounds.h"

LLVMValueRef build_word(struct job *job, LLVMValueRef value) {
    LLVMTypeRef word = integer_type(job, 64);
    if (is_pointer(value)) return LLVMBuildPtrToInt(job->builder, value, word, "");
    return LLVMBuildIntCast2(job->builder, value, word, false, "");
}

LLVMValueRef build_text(struct job *job, const char *text) {
    return build_word(job, LLVMBuildGlobalString(job->builder, text, "weft.text"));
}

LLVMValueRef build_routine_call(struct job *job, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                unsigned count) {
    for (unsigned i = 0; i < count; i++) arguments[i] = build_word(job, arguments[i]);
    return build_external_call(job, name, result, arguments, count);
}
