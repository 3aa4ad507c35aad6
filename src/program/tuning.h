// Stronger code for one variant of a kernel, made once it is worth it and kept only if it is faster. docs/variants.md
// describes the method.
#pragma once

#include "program/code.h"
#include "schedule/command.h"

// `facts` and their `code` have to last, and `compile_time` is how long that took. Null if no stronger code is possible
// or wanted, or if memory runs out.
struct tuning *tuning_create(struct code_source *source, size_t kernel, const struct launch_facts *facts,
                             const struct loaded_kernel *code, uint64_t compile_time);
void tuning_free(struct tuning *tuning);

// May give a launch other code, and may make it a sample. The launch has its arguments, its range and the variant's
// own code. This can fail only with WEFT_VARIANTS=force.
cl_int tuning_select(struct tuning *tuning, struct command *command);

// The same for a launch that will run many times and is never timed: it gets the best code that is known by now.
cl_int tuning_settle(struct tuning *tuning, struct command *command);

// The background tasks that were waiting run once a child posts another.
void tuning_after_fork(void);
