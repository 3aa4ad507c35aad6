// The compiler's results as records, which only the same build of Weft may read, and for the same target.
#pragma once

#include "base/hash.h"
#include "base/record.h"
#include "compiler/compiler.h"

// Of the target and of this build of Weft.
struct hash target_hash(const struct target *target);

// Each function that restores returns null or false if its reader fails.

// A module is saved or restored only while the files that it included are as they were, and not if it read the clock.
bool module_save(const struct module *module, struct text *record);
struct module *module_restore(struct reader *reader);
void module_add_to_hash(const struct module *module, struct hash *hash);

// Returns false for a program whose variables are so large that laying them out again is quicker.
bool executable_save(const struct executable *executable, struct text *record);
struct executable *executable_restore(const struct target *target, struct reader *reader);

void kernel_code_save(const struct kernel_code *code, struct text *record);
bool kernel_code_restore(struct reader *reader, struct kernel_code *code);
