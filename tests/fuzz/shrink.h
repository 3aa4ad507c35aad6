// Makes a failing trial smaller.
#pragma once

#include "fuzz/trial.h"

// Drops launches and replaces pieces of the source for as long as the trial still fails.
void shrink(struct trial *trial, bool (*still_fails)(const struct trial *trial));
