// Splits the library into one module for each function, so that a program pays only for those that it calls, and
// writes the modules out as C.
#include "builtins/pack/pack.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FUNCTIONS = 4096, BYTES_PER_LINE = 28 };

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void link_into(LLVMModuleRef target, LLVMModuleRef source) {
    if (*LLVMGetTarget(target)) {
        LLVMSetTarget(source, LLVMGetTarget(target));
        LLVMSetModuleDataLayout(source, LLVMGetModuleDataLayout(target));
    }
    if (LLVMLinkModules2(target, source)) die("cannot link the library");
}

static bool is_stored(LLVMValueRef function) { return starts_with(value_name(function), STORED_PREFIX); }

static int compare_symbols(const void *a, const void *b) { return strcmp(*(const char **)a, *(const char **)b); }

static size_t sorted_symbols(LLVMModuleRef library, const char **symbols) {
    size_t count = 0;
    FOR_EACH_FUNCTION (function, library) {
        if (count == MAX_FUNCTIONS) die("the library has too many functions");
        if (is_stored(function)) symbols[count++] = value_name(function);
    }
    qsort((void *)symbols, count, sizeof *symbols, compare_symbols);
    return count;
}

// `whole` is the library's bitcode, in which every definition is internal.
static LLVMMemoryBufferRef isolate(LLVMMemoryBufferRef whole, const char *symbol) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMMemoryBufferRef view =
        LLVMCreateMemoryBufferWithMemoryRange(LLVMGetBufferStart(whole), LLVMGetBufferSize(whole), "", false);
    LLVMModuleRef library;
    if (LLVMGetBitcodeModuleInContext2(context, view, &library)) die("cannot read the library back");
    LLVMValueRef function = LLVMGetNamedFunction(library, symbol);
    if (!function) die("%s is defined in one version of the library only", symbol);
    LLVMSetLinkage(function, LLVMExternalLinkage);

    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    link_into(module, library);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    LLVMContextDispose(context);
    return bitcode;
}

// As a string, which the compiler keeps once if both versions have the same.
static void write_bitcode(FILE *file, LLVMMemoryBufferRef bitcode) {
    const unsigned char *bytes = (const unsigned char *)LLVMGetBufferStart(bitcode);
    size_t size = LLVMGetBufferSize(bitcode);
    fputs("    {\"", file);
    for (size_t i = 0; i < size; i++)
        fprintf(file, "%s\\%o", i && i % BYTES_PER_LINE == 0 ? "\"\n     \"" : "", bytes[i]);
    fprintf(file, "\", %zu},\n", size);
}

static LLVMMemoryBufferRef write_internalised(LLVMModuleRef library) {
    FOR_EACH_FUNCTION (function, library)
        if (is_stored(function)) LLVMSetLinkage(function, LLVMInternalLinkage);
    return LLVMWriteBitcodeToMemoryBuffer(library);
}

void write_table(const char *path, LLVMModuleRef libraries[LIBRARY_COUNT]) {
    static const char *symbols[MAX_FUNCTIONS];
    size_t count = sorted_symbols(libraries[LIBRARY_GPU], symbols);
    LLVMMemoryBufferRef wholes[] = {write_internalised(libraries[0]), write_internalised(libraries[1])};

    FILE *file = fopen(path, "w");
    if (!file) die("cannot create %s", path);
    fputs("#include \"compiler/lower/builtins/library.h\"\n\nconst struct stored stored_functions[] = {\n", file);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "{\"%s\", {\n", symbols[i] + strlen(STORED_PREFIX));
        for (size_t j = 0; j < COUNT_OF(wholes); j++) {
            LLVMMemoryBufferRef bitcode = isolate(wholes[j], symbols[i]);
            write_bitcode(file, bitcode);
            LLVMDisposeMemoryBuffer(bitcode);
        }
        fputs("}},\n", file);
    }
    fprintf(file, "};\n\nconst size_t stored_function_count = %zu;\n", count);
    if (fclose(file) != 0) die("cannot write %s", path);
    for (size_t j = 0; j < COUNT_OF(wholes); j++) LLVMDisposeMemoryBuffer(wholes[j]);
}
