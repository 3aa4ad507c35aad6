// Turns a SPIR-V module into the IR that Clang yields for OpenCL C.
#pragma once

#include "compiler/front/options.h"
#include "compiler/llvm/job.h"
#include "compiler/spirv/spirv.h"

// Sets the job's module, which is verified, or fails the job. A whole program is one that will not be linked to others.
void spirv_translate(struct job *job, const struct spirv *spirv, const struct options *options, bool is_whole_program);
