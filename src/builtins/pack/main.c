// Usage: pack OUTPUT.c LIBCLC.bc [FILE.cl TYPE]...
//
// Compiles each file for the type beside it (see builtins/library.h), once for each version of the library, and packs
// the result.
#include "builtins/pack/pack.h"
#include "compiler/llvm/clang/clang.h"
#include "compiler/lower/builtins/signature.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>

// Both make selects of conditional expressions, the pipeline before the optimiser can sink work into their arms.
static const char PIPELINE[] = "cgscc(inline,function(sroa,simplifycfg)),default<O2>";
static const char *const LLVM_OPTIONS[] = {"pack", "-two-entry-phi-node-folding-threshold=16",
                                           "-phi-node-folding-threshold=16"};

static void print_diagnostics(void *stream, const char *text, size_t length) { fwrite(text, 1, length, stream); }

static LLVMModuleRef compile(LLVMContextRef context, const char *path, const char *type, enum library version) {
    int length = (int)strcspn(type, "0123456789");
    char macros[4][32];
    snprintf(macros[0], sizeof *macros, "-DT=%.*s", length, type);
    snprintf(macros[1], sizeof *macros, "-DT_IS_%.*s", length, type);
    snprintf(macros[2], sizeof *macros, "-DV=%s", type);
    snprintf(macros[3], sizeof *macros, "-DLANES=%s", type[length] ? type + length : "1");
    const char *on_gpu = version == LIBRARY_GPU ? "-DON_GPU=1" : "-DON_GPU=0";
    const char *arguments[] = {
        "-cl-std=CL2.0",        "-cl-ext=+all", "-ffp-contract=off", "-fwrapv", "-relaxed-aliasing", "-Wall", "-Werror",
        "-Wno-unused-function", macros[0],      macros[1],           macros[2], macros[3],           on_gpu,  path,
    };
    struct clang_input input = {arguments, COUNT_OF(arguments), .log = print_diagnostics, .log_data = stderr};
    LLVMModuleRef module = clang_compile(context, &input);
    if (!module) die("cannot compile %s for %s", path, type);
    return module;
}

static void optimise(LLVMModuleRef library) {
    LLVMVerifyModule(library, LLVMAbortProcessAction, NULL);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    LLVMErrorRef error = LLVMRunPasses(library, PIPELINE, NULL, options);
    if (error) die("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

// These would bind a function to the front end's target.
static void drop_target_attributes(LLVMValueRef function) {
    static const char *const NAMES[] = {"target-cpu", "target-features", "frame-pointer",
                                        "stack-protector-buffer-size"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, NAMES[i], strlen(NAMES[i]));
}

static void name_by_key(LLVMValueRef function) {
    struct signature signature;
    if (!signature_parse(value_name(function), &signature)) die("%s is no built-in", value_name(function));
    char symbol[sizeof STORED_PREFIX + MAX_KEY] = STORED_PREFIX;
    signature_key(&signature, symbol + strlen(symbol));
    set_value_name(function, symbol);
    if (strcmp(value_name(function), symbol) != 0) die("%s is defined twice", symbol);
}

static LLVMModuleRef build_library(LLVMContextRef context, const char *libclc, char **sources, enum library version) {
    LLVMModuleRef library = LLVMModuleCreateWithNameInContext("", context);
    for (; *sources; sources += 2) link_into(library, compile(context, sources[0], sources[1], version));
    import_libclc(library, libclc, version);
    FOR_EACH_FUNCTION (function, library) drop_target_attributes(function);
    optimise(library);
    FOR_EACH_FUNCTION (function, library)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage) name_by_key(function);
    return library;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc % 2 == 0) die("usage: %s OUTPUT.c LIBCLC.bc [FILE.cl TYPE]...", argv[0]);
    LLVMParseCommandLineOptions(COUNT_OF(LLVM_OPTIONS), LLVM_OPTIONS, NULL);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef libraries[] = {
        [LIBRARY_PORTABLE] = build_library(context, argv[2], argv + 3, LIBRARY_PORTABLE),
        [LIBRARY_GPU] = build_library(context, argv[2], argv + 3, LIBRARY_GPU),
    };
    write_table(argv[1], libraries);
    LLVMContextDispose(context);
    return EXIT_SUCCESS;
}
