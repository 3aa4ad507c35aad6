// LLVM's back ends, set up for a target.
#pragma once

#include "compiler/llvm/job.h"

// The caller disposes of the machine. Steps use job_machine instead.
LLVMTargetMachineRef machine_create(struct job *job);

// Sets LLVM's process-wide options, if that has not been done. Thread-safe.
void machine_set_options(void);
