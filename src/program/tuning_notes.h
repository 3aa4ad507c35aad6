// The facts whose code has won a trial, in this process or in an earlier one.
#pragma once

#include "program/build.h"

void notes_add_winner(struct build *build, size_t kernel, const struct launch_facts *winner);

// Looks for the newest winner that suits a launch with these facts, and makes the strong ones its own.
bool notes_find_winner(struct build *build, size_t kernel, struct launch_facts *facts);
