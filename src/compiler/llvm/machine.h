// What LLVM keeps for the whole process: its options and its back ends. Each function is thread-safe.
#pragma once

#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdbool.h>

// Sets LLVM's options, if that has not been done. Returns whether it knows them all.
bool machine_set_options(void);

// Calls the functions that add one of LLVM's back ends, if that has not been done.
void machine_register(pthread_once_t *once, void (*initialise)(void));

// Null if no back end has the triple.
LLVMTargetMachineRef machine_create(const char *triple, const char *processor, const char *features,
                                    LLVMRelocMode relocation, LLVMCodeModel model);
