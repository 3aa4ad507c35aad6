// The failures that a queue has yet to tell the application of. Without them, an application that does not look at
// every event would read results that were never computed.
#pragma once

#include "schedule/queue.h"

#include <stdatomic.h>

// Passes on the failure of a dependency that has finished, or one that it came after.
void failure_inherit(struct command *command, const struct command *dependency, bool is_needed);

// Takes note of a command that is about to be published as finished. Under the graph's lock.
void failure_note(struct command *command);

// The application is being told that this command failed, so its queue need not tell it again.
void failure_acknowledge(const struct command *command);

// These return CL_OUT_OF_RESOURCES for failures, and forget them: all that a queue has, or those that a command which
// succeeded came after.
cl_int failures_take(cl_command_queue queue);
cl_int failures_take_before(const struct command *command);
