// Keeps another library usable to the end of the process.
#pragma once

#include "base/error.h"

// Cancels the exit handlers and C++ destructors that a library has registered so far, and its ELF destructors.
// `library` is a handle from dlopen that is never closed.
cl_int cancel_exit_handlers(void *library);
