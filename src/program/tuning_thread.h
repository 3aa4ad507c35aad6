// The one thread that compiles in the background. The process does not wait for it to end: neither LLVM nor CUDA is
// taken apart at exit (compiler/statics.c, cuda/driver.c), and the cache looks after its own writes.
#pragma once

#include "base/object.h"

struct errand {
    void (*run)(struct errand *errand);
    struct object *owner; // of the errand's memory: retained until it is over
    struct errand *next;
};

// The errand is dropped if by its turn nothing else holds its owner, or if there is no thread.
void errand_post(struct errand *errand);

// Those that were waiting run once a child posts another.
void errands_after_fork(void);
