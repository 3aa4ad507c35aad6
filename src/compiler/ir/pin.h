// Keeps exchanges in the loops that the source has them in.
#pragma once

#include "compiler/job.h"

// To be called before anything changes the program's control flow.
void pin_exchanges(struct job *job);
