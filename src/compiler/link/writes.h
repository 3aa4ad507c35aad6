// Which pointers a program may store through.
#pragma once

#include "compiler/ir/map.h"

// Returns a set of the module's values, kernel parameters among them. It is precise only once variables are registers.
struct map find_written_pointers(struct job *job);
