// Recovers a source name from a symbol. OpenCL C mangles only free functions, as _Z, a length, the name and its types.
#include "compiler/ir/dialect.h"

#include "compiler/llvm/core.h"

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
