// Program-scope and static variables: the block that holds them, and the code that constructs them.
#pragma once

#include "compiler/ir/calls.h"

#define CONSTRUCTOR_KERNEL "__weft_construct"

// For a module that comes straight from Clang.
void repair_constructor_list(struct job *job);

// Makes the module's last function a kernel that calls its global constructors. Returns false if it has none.
bool gather_constructors(struct job *job);

// Moves the variables of a checked program into a block, which its code finds through the launch_info. Fills in the
// executable's `variables` and each kernel's `uses_variables`.
void place_program_variables(struct job *job, const struct call_graph *graph, struct executable *executable);

// Writes a variable's initial value into the block. `offsets` maps each variable there to a size_t.
void write_initial_value(struct job *job, LLVMValueRef variable, const struct map *offsets,
                         struct variable_block *block);
