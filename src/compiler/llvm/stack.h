// The stacks of the compiler's threads. Clang and LLVM recurse as deeply as a program nests.
#pragma once

#include "base/common.h"

struct stack {
    char *bottom; // its lowest address
    size_t size;
};

// Returns false if there is no room. Where the process's address space is limited, it may wait for
// another stack to be freed.
bool stack_create(struct stack *stack);
void stack_free(struct stack stack);

// Tells the calling thread which stack it runs on.
void stack_enter(struct stack stack);

// Whether the calling thread has entered a stack and used three quarters of it.
bool stack_is_low(void);
