// The tool that turns the library's OpenCL C into the table of compiler/lower/builtins/library.h, during the build.
#pragma once

#include "compiler/llvm/core.h"
#include "compiler/lower/builtins/library.h"

_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);

// Moves `source` into `target`, whose triple and layout it takes.
void link_into(LLVMModuleRef target, LLVMModuleRef source);

// Defines each function libclc_NAME that the library declares as libclc's NAME.
void import_libclc(LLVMModuleRef library, const char *path, enum library version);

// Writes the C file, from each version of the library, optimised.
void write_table(const char *path, LLVMModuleRef libraries[LIBRARY_COUNT]);
