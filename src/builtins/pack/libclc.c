// Cuts libclc down to the functions that the library asks for, and brings those into Weft's dialect.
#include "builtins/pack/pack.h"
#include "compiler/lower/builtins/signature.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/IRReader.h>

#define PREFIX "libclc_"

static LLVMModuleRef read_lazily(LLVMContextRef context, const char *path) {
    LLVMMemoryBufferRef buffer;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message)) die("%s: %s", path, message);
    if (LLVMGetBitcodeModuleInContext2(context, buffer, &module)) die("%s is not bitcode", path);
    return module;
}

// libclc mangles pointers differently, so functions are matched by name and LLVM type.
static LLVMValueRef counterpart(LLVMModuleRef libclc, LLVMValueRef declaration) {
    struct signature wanted;
    const char *name = wanted.name;
    if (!signature_parse(value_name(declaration), &wanted) || !take(&name, PREFIX)) return NULL;
    FOR_EACH_FUNCTION (function, libclc) {
        struct signature offered;
        if (LLVMGlobalGetValueType(function) == LLVMGlobalGetValueType(declaration) &&
            signature_parse(value_name(function), &offered) && strcmp(offered.name, name) == 0)
            return function;
    }
    die("libclc has nothing for %s", value_name(declaration));
}

// The linker brings along only those internal definitions that an external one reaches.
static LLVMModuleRef extract(LLVMModuleRef library, const char *path) {
    LLVMContextRef context = LLVMGetModuleContext(library);
    LLVMModuleRef libclc = read_lazily(context, path);
    FOR_EACH_GLOBAL (global, libclc) LLVMSetLinkage(global, LLVMInternalLinkage);
    FOR_EACH_FUNCTION (function, libclc)
        if (!LLVMIsDeclaration(function)) LLVMSetLinkage(function, LLVMInternalLinkage);
    FOR_EACH_FUNCTION (declaration, library) {
        LLVMValueRef function = counterpart(libclc, declaration);
        if (!function) continue;
        set_value_name(function, value_name(declaration));
        LLVMSetLinkage(function, LLVMExternalLinkage);
    }
    LLVMModuleRef subset = LLVMModuleCreateWithNameInContext("", context);
    link_into(subset, libclc);
    return subset;
}

// libclc's tables are in address space 4. Only in its text can a module's types be changed wholesale.
static LLVMModuleRef move_tables_to_global(LLVMModuleRef module) {
    static const char OLD[] = "addrspace(4)";
    static const char NEW[] = "addrspace(1)";
    LLVMContextRef context = LLVMGetModuleContext(module);
    char *text = LLVMPrintModuleToString(module);
    LLVMDisposeModule(module);
    for (char *found = text; (found = strstr(found, OLD));) memcpy(found, NEW, sizeof NEW - 1);

    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "libclc", true);
    char *message;
    if (LLVMParseIRInContext2(context, buffer, &module, &message)) die("%s", message);
    LLVMDisposeMemoryBuffer(buffer);
    LLVMDisposeMessage(text);
    return module;
}

static const char *exact_form(LLVMValueRef instruction) {
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMFloatTypeKind) return NULL;
    if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv) return "llvm.nvvm.div.rn.f";
    LLVMValueRef callee = called_function(instruction);
    return callee && strcmp(value_name(callee), "llvm.sqrt.f32") == 0 ? "llvm.nvvm.sqrt.rn.f" : NULL;
}

// The GPU's plain float division and root are approximate, and libclc's error bounds leave no room for that.
static void round_correctly(LLVMBuilderRef builder, LLVMValueRef instruction) {
    const char *name = exact_form(instruction);
    if (!name) return;
    LLVMModuleRef module = LLVMGetGlobalParent(function_of(instruction));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    LLVMValueRef operands[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
    LLVMTypeRef type = LLVMGlobalGetValueType(callee);
    replace_instruction(instruction, LLVMBuildCall2(builder, type, callee, operands, LLVMCountParams(callee), ""));
}

// Calls `rewrite` on each instruction, with a builder that stands before it.
static void rewrite_all(LLVMModuleRef module, void (*rewrite)(LLVMBuilderRef builder, LLVMValueRef instruction)) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMPositionBuilderBefore(builder, instruction);
                rewrite(builder, instruction);
            }
        }
    }
    LLVMDisposeBuilder(builder);
}

void import_libclc(LLVMModuleRef library, const char *path, enum library version) {
    LLVMModuleRef subset = move_tables_to_global(extract(library, path));
    if (version == LIBRARY_GPU) rewrite_all(subset, round_correctly);
    link_into(library, subset);
    FOR_EACH_FUNCTION (function, library)
        if (strstr(value_name(function), PREFIX)) LLVMSetLinkage(function, LLVMInternalLinkage);
}
