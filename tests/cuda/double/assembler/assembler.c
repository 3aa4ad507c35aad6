// Stands for libnvidia-ptxjitcompiler.so.1, which CUDA opens when it first assembles. The real one registers
// destructors while it loads, and cannot be used after they have run.
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

static atomic_bool is_destroyed;

static void destroy(void) { is_destroyed = true; }

__attribute__((constructor)) static void construct(void) {
    if (atexit(destroy)) abort();
}

bool assembler_is_destroyed(void) { return is_destroyed; }
