// Event callbacks. They all run on one thread, in the order in which they fell due, with no lock held.
#pragma once

#include "schedule/command.h"

cl_int callback_add(struct command *command, cl_int status, event_callback function, void *data);

// Hands the thread those of a command's callbacks whose status it has reached. Under the graph's lock.
void callbacks_post_due(struct command *command);

// For a user event that is destroyed without ever having been set.
void callbacks_discard(struct command *command);

// Those that are due run in the parent alone.
void callbacks_after_fork(void);
