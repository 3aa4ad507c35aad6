// Finds the functions that a program declares for the application to supply.
//
// The front end's calling convention is the GPU's. It agrees with the host's C on scalars and pointers alone.
#include "compiler/link/link.h"

#include "compiler/ir/dialect.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/lower.h"

#include <stdlib.h>

// Every built-in but printf has a symbol that starts with an underscore.
static bool is_import(LLVMValueRef function) {
    return LLVMIsDeclaration(function) && is_import_name(value_name(function));
}

// ---- Types ----

// What a type is, if C would pass it in another way or does not have it. Otherwise null.
static const char *foreign_type(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind: return NULL;
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits <= 64 && bits != 2 && bits != 4 && is_power_of_two(bits) ? NULL : "an integer of an unusual width";
    }
    case LLVMHalfTypeKind: return "a half";
    case LLVMVectorTypeKind: return "a vector";
    default: return "a struct";
    }
}

// C's callers extend a narrow integer to 32 bits, and some compilers rely on it. Null for other parameters.
static const char *extension_of(LLVMValueRef function, unsigned index) {
    if (get_attribute(function, index + 1, "signext")) return "signext";
    bool is_bool = integer_bits(LLVMGetParam(function, index)) == 1;
    return is_bool || get_attribute(function, index + 1, "zeroext") ? "zeroext" : NULL;
}

static const char *foreign_parameter(LLVMValueRef function, unsigned index) {
    LLVMValueRef parameter = LLVMGetParam(function, index);
    if (get_attribute(function, index + 1, "byval")) return "a struct";
    if (integer_bits(parameter) && integer_bits(parameter) < 32 && !extension_of(function, index))
        return "a narrow integer that is not marked as signed or unsigned";
    return foreign_type(LLVMTypeOf(parameter));
}

static const char *find_obstacle(struct job *job, LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    if (LLVMIsFunctionVarArg(type)) return "it is variadic";
    const char *what = get_attribute(function, 1, "sret") ? "a struct" : foreign_type(LLVMGetReturnType(type));
    if (what) return job_format(job, "it returns %s", what);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if ((what = foreign_parameter(function, i))) return job_format(job, "parameter %u is %s", i + 1, what);
    return "";
}

// ---- Calls ----

static void redirect_call(struct job *job, LLVMValueRef call, LLVMValueRef to) {
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = job_allocate(job, count + 1, sizeof *arguments);
    for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(call, i);
    build_before(job, call);
    LLVMValueRef plain = build_call_to(job, to, arguments, count);
    for (unsigned i = 0; i < LLVMCountParams(to); i++) {
        const char *extension = extension_of(called_function(call), i);
        if (extension) add_attribute(job, plain, i + 1, extension, 0);
    }
    replace_instruction(call, plain);
}

// Whatever the program has promised of the function is dropped, as is that a narrow result comes extended. The new
// name keeps LLVM from taking it for the C library's.
static void redeclare(struct job *job, LLVMValueRef function, size_t index) {
    const char *symbol = job_format(job, HOST_PREFIX "%zu.%s", index, value_name(function));
    LLVMValueRef plain = LLVMAddFunction(job->module, symbol, LLVMGlobalGetValueType(function));
    add_attribute(job, plain, LLVMAttributeFunctionIndex, "nounwind", 0);
    FOR_EACH_USE (use, function) redirect_call(job, LLVMGetUser(use), plain);
    LLVMDeleteFunction(function);
}

bool gather_imports(struct job *job, struct executable *executable) {
    size_t count = 0;
    FOR_EACH_FUNCTION (function, job->module) count += is_import(function);
    if (!count) return false;
    executable->imports = job_require(job, calloc(count, sizeof *executable->imports));
    FOR_EACH_FUNCTION (function, job->module) {
        if (!is_import(function)) continue;
        struct import *import = &executable->imports[executable->import_count++];
        import->name = job_require(job, strdup(value_name(function)));
        import->position = job_require(job, strdup(job_position(job, first_user(function))));
        import->obstacle = job_require(job, strdup(find_obstacle(job, function)));
        redeclare(job, function, executable->import_count - 1);
    }
    return true;
}

void free_imports(struct executable *executable) {
    for (size_t i = 0; i < executable->import_count; i++) {
        free(executable->imports[i].name);
        free(executable->imports[i].position);
        free(executable->imports[i].obstacle);
    }
    free(executable->imports);
}
