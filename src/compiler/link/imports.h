// The functions that a program expects of the application.
#pragma once

#include "compiler/llvm/job.h"

// Lists them in the executable, and declares each anew as lower.h describes. The program has been checked. Returns
// whether there are any.
bool gather_imports(struct job *job, struct executable *executable);

void free_imports(struct executable *executable);
