// The table that WEFT_SUMMARY asks for: the time of each kernel and each kind of transfer, written at exit.
#pragma once

#include "schedule/command.h"

// Counts a command that has succeeded, and whose times are settled.
void summary_add(const struct command *command);

// A child's table holds only what the child has run.
void summary_after_fork(void);
