// How an application's thread waits for a command.
#pragma once

#include "schedule/command.h"

// Returns when the command, to which the caller holds a reference, has come that far: into a stream, or to completion.
void command_wait_until(struct command *command, enum stage goal);
static inline void command_wait(struct command *command) { command_wait_until(command, STAGE_COMPLETE); }

// Waits for every command that the context's queues now have and that may touch a range of addresses.
cl_int wait_for_users(cl_context context, const void *address, size_t size);

// To be called when a command that `is_awaited` has entered a stream or completed.
void wake_sleeping_waiters(void);
