// Small conveniences over LLVM's C API.
#pragma once

#include "base/common.h"

#include <llvm-c/Core.h>
#include <string.h>

enum address_space { ADDRESS_PRIVATE = 0, ADDRESS_GLOBAL = 1, ADDRESS_LOCAL = 3 };

// Bits of the mask of llvm.is.fpclass.
enum { CLASS_NAN = 0x003, CLASS_INFINITE = 0x204, CLASS_NORMAL = 0x108, CLASS_FINITE = 0x1f8 };

#define CONSTRUCTOR_LIST "llvm.global_ctors"

// Each loop declares its variable. The body may erase or move the current element, but not the one after it; an
// element inserted just after the current one is not visited.
#define FOR_EACH_(type, item, first, next)                                                                             \
    for (type item = (first), item##_next; (item) && (item##_next = next(item), true); (item) = item##_next)
#define FOR_EACH_FUNCTION(item, module) FOR_EACH_(LLVMValueRef, item, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define FOR_EACH_GLOBAL(item, module) FOR_EACH_(LLVMValueRef, item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define FOR_EACH_BLOCK(item, function)                                                                                 \
    FOR_EACH_(LLVMBasicBlockRef, item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define FOR_EACH_INSTRUCTION(item, block)                                                                              \
    FOR_EACH_(LLVMValueRef, item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define FOR_EACH_USE(item, value) FOR_EACH_(LLVMUseRef, item, LLVMGetFirstUse(value), LLVMGetNextUse)

static inline bool starts_with(const char *string, const char *prefix) {
    return !strncmp(string, prefix, strlen(prefix));
}

// Terminated, and empty for a value that has none. It lasts until the value is renamed or erased.
static inline const char *value_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

static inline void set_value_name(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

// The function that an instruction calls directly, or null.
static inline LLVMValueRef called_function(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

// Whether it calls a function whose name starts so.
static inline bool calls(LLVMValueRef instruction, const char *prefix) {
    LLVMValueRef callee = called_function(instruction);
    return callee && starts_with(value_name(callee), prefix);
}

static inline bool is_integer_division(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

static inline LLVMValueRef function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

// What a pointer is an offset into, or a cast of.
static inline LLVMValueRef base_of_pointer(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer)) pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

static inline unsigned parameter_index(LLVMValueRef parameter) {
    unsigned index = 0;
    while (LLVMGetParam(LLVMGetParamParent(parameter), index) != parameter) index++;
    return index;
}

static inline void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement) {
    LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

static inline unsigned attribute_kind(const char *name) { return LLVMGetEnumAttributeKindForName(name, strlen(name)); }
