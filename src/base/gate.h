// Lets a fork wait for a moment at which the driver's data is whole and none of its locks is held.
// src/threads.md says when a thread is inside.
#pragma once

#include "base/common.h"

// These nest.
void gate_enter(void);
void gate_leave(void);

// Steps out however deep the thread is inside, and returns what `gate_resume` needs.
unsigned gate_pause(void);
void gate_resume(unsigned depth);

#define OUTSIDE_THE_GATE(statement)                                                                                    \
    do {                                                                                                               \
        unsigned depth_ = gate_pause();                                                                                \
        statement;                                                                                                     \
        gate_resume(depth_);                                                                                           \
    } while (0)

bool gate_is_inside(void);

// For a thread that is outside. Closing waits until all are. A child opens the gate as the only thread that is left.
void gate_close(void);
void gate_open(void);
void gate_open_in_child(void);
