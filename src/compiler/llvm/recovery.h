// Gets a thread out of LLVM when that cannot go on: after a fatal error, or when it runs out of memory.
#pragma once

#include "base/text.h"

// Returns false, with the cause in the log, if LLVM stopped midway through `work`. Its objects are then in no state to
// be used or destroyed, and those that the thread's tracker lists have been freed.
bool recovery_run(void (*work)(void *data), void *data, struct text *log);

// Ends the calling thread's work as a fatal error does. It returns only if there is none.
void recovery_fail(const char *message);

// These bracket the making of something that the whole process shares. Were that left half made, and its lock held,
// the next use would hang. So from then on `recovery_run` refuses all work.
void recovery_begin_shared(void);
void recovery_end_shared(void);
