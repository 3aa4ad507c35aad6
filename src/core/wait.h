// How an application's thread waits for a command.
#pragma once

#include "core/command.h"

// Returns when the command, to which the caller holds a reference, is complete.
void command_wait(struct command *command);

// To be called when a command that `is_awaited` has completed.
void wake_sleeping_waiters(void);
