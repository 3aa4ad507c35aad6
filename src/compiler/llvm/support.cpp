// Routes LLVM's fatal errors to one handler. The C API has no hook for a failed allocation.
//
// LLVM and the C++ library are private copies, so neither handler is seen by the application's own.
#include "compiler/llvm/support.h"

#include <llvm/Support/ErrorHandling.h>

static void (*installed_handler)(const char *message);

static void forward(void *, const char *message, bool) { installed_handler(message); }

void llvm_catch_fatal_errors(void (*handler)(const char *message)) {
    installed_handler = handler;
    llvm::install_fatal_error_handler(forward);
    llvm::install_bad_alloc_error_handler(forward);
    llvm::install_out_of_memory_new_handler();
}
