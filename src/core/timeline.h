// Commands in the trace: a group of tracks for each device, and tracks for each of its engines.
#pragma once

#include "core/command.h"

// Adds a command whose times are settled and whose dependencies have been added.
void timeline_add(struct command *command);
