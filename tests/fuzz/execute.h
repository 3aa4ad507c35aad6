// Runs trials on a device and in the reference.
#pragma once

#include "fuzz/trial.h"

// These end the process with a message if the driver reports an error.
void open_device(bool is_gpu);

// Runs each launch `rounds` times, and describes the first difference from the reference, if there is one.
// `in_reference` tells another process whose fault a crash or a hang is.
bool trial_differs(const struct trial *trial, unsigned rounds, volatile bool *in_reference, struct text *description);
