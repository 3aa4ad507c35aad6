// The parts of a symbol. OpenCL C mangles only free functions, as _Z, a length, the name and its types.
#include "compiler/ir/dialect.h"

#include "compiler/llvm/edit.h"

#include <stdlib.h>

const char *source_name(struct job *job, LLVMValueRef value) {
    const char *symbol = value_name(value);
    if (starts_with(symbol, KERNEL_TWIN_PREFIX)) symbol += strlen(KERNEL_TWIN_PREFIX);
    if (starts_with(symbol, "_Z")) {
        char *name;
        size_t length = strtoul(symbol + strlen(starts_with(symbol, "_ZL") ? "_ZL" : "_Z"), &name, 10);
        if (length && length <= strlen(name)) return job_format(job, "%.*s", (int)length, name);
    }
    return job_format(job, "%s", symbol);
}

const char *mangle_number(struct job *job, LLVMTypeRef type, bool is_signed) {
    static const char *const CODES[][4] = {{"h", "t", "j", "m"}, {"c", "s", "i", "l"}, {"", "Dh", "f", "d"}};
    const char *code = CODES[holds_reals(type) ? 2 : is_signed][__builtin_ctz(bits_of_type(job, scalar_of(type)) / 8)];
    return is_vector(type) ? job_format(job, "Dv%u_%s", component_count(type), code) : code;
}
