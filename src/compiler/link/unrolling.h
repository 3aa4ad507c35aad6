// Reduces the counts of `#pragma unroll`, and of SPIR-V's loop controls, to what the compiler can afford.
#pragma once

#include "compiler/llvm/job.h"

void limit_unrolling(struct job *job);
