// Calls OpenCL C's built-ins by their mangled names. A type that occurs twice is spelt out twice, which means the same
// to lower/builtins/signature.c. Whether there is such a built-in is checked later, as it is for a source.
#include "compiler/ir/dialect.h"
#include "compiler/spirv/reader.h"

static const char *number_code(struct reader *reader, LLVMTypeRef type, enum signedness signedness) {
    ENSURE(reader, holds_integers(type) || holds_reals(type), "it needs numbers");
    return mangle_number(reader->job, type, signedness == SIGNED);
}

struct argument number_argument(struct reader *reader, LLVMValueRef value, enum signedness signedness) {
    return (struct argument){value, number_code(reader, LLVMTypeOf(value), signedness)};
}

struct argument pointer_argument(struct reader *reader, struct operand pointer, LLVMTypeRef pointee,
                                 enum signedness signedness) {
    const char *space = is_pointer_in(pointer.value, ADDRESS_GLOBAL)  ? "U8CLglobal"
                        : is_pointer_in(pointer.value, ADDRESS_LOCAL) ? "U7CLlocal"
                                                                      : "U9CLgeneric";
    return (struct argument){pointer.value,
                             job_format(reader->job, "P%s%s", space, number_code(reader, pointee, signedness))};
}

struct argument named_argument(struct reader *reader, LLVMValueRef value, const char *type_name) {
    return (struct argument){value, job_format(reader->job, "%zu%s", strlen(type_name), type_name)};
}

LLVMValueRef call_symbol(struct reader *reader, const char *symbol, LLVMTypeRef type, LLVMValueRef *arguments,
                         unsigned count) {
    LLVMValueRef function = LLVMGetNamedFunction(reader->job->module, symbol);
    if (!function) {
        function = LLVMAddFunction(reader->job->module, "", type);
        set_public_name(reader, function, symbol);
        set_function_attributes(reader, function);
    }
    ENSURE(reader, LLVMGlobalGetValueType(function) == type, "'%s' is used with another type elsewhere", symbol);
    return build_call_to(reader->job, function, arguments, count);
}

LLVMValueRef call_builtin(struct reader *reader, const char *name, LLVMTypeRef result, const struct argument *arguments,
                          unsigned count) {
    LLVMValueRef *values = job_allocate(reader->job, count, sizeof *values);
    LLVMTypeRef *types = job_allocate(reader->job, count, sizeof *types);
    const char *symbol = job_format(reader->job, "_Z%zu%s%s", strlen(name), name, count ? "" : "v");
    for (unsigned i = 0; i < count; i++) {
        values[i] = arguments[i].value;
        types[i] = LLVMTypeOf(values[i]);
        symbol = job_format(reader->job, "%s%s", symbol, arguments[i].code);
    }
    return call_symbol(reader, symbol, LLVMFunctionType(result, types, count, false), values, count);
}

LLVMValueRef as_pure(struct reader *reader, LLVMValueRef call) {
    mark_pure(reader->job, call);
    return call;
}
