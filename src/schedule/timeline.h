// Commands in the trace, which has a group of tracks for each device and tracks for each of its engines, and in the
// summary.
#pragma once

#include "schedule/command.h"

// Whether every command has to be timed, and added.
bool timeline_is_wanted(void);

// Adds a command whose times are settled and whose dependencies have been added.
void timeline_add(struct command *command);

// A child names its tracks anew, and its summary holds only what it has run itself.
void timeline_after_fork(void);
