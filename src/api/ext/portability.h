// The private function behind `weft check`.
#pragma once

#include "compiler/portability/portability.h"

// If it fails, the answer's report holds the reason.
cl_int weft_check_portability(const struct portability_question *question, struct portability_answer *answer);
