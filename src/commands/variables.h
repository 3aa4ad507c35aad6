// A program's variables on one device.
#pragma once

#include "program/build.h"
#include "schedule/command.h"

// Allocates and initialises the variables, and runs the constructors, unless that has been done. It waits for nothing
// that the application has enqueued.
cl_int variables_prepare(struct build *build, cl_context context);

// Gives a launch the variables, if its kernel uses them. That takes one access.
cl_int variables_bind(struct command *command, const struct build *build);
