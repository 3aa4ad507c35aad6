// Keeps LLVM from ending the process.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// From now on a fatal error of LLVM, or its running out of memory, calls `handler`, which must not return.
void llvm_catch_fatal_errors(void (*handler)(const char *message));

#ifdef __cplusplus
}
#endif
