// What an executable holds beyond its description.
#pragma once

#include "base/log.h"
#include "compiler/compiler.h"

struct whole_executable {
    struct executable public;
    const struct target *target;
    struct blob bitcode; // as volumes.h keeps it
};

// For one that no other thread has yet.
void executable_require_uniform_groups(struct executable *executable);

// As executable_generate, but the image is the bitcode that the back end would have been given.
cl_int executable_optimise(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                           struct text *log, struct kernel_code *code);

static inline struct whole_executable *whole_of(const struct executable *executable) {
    return CONTAINER_OF(executable, struct whole_executable, public);
}

static inline bool logs_remarks(const struct target *target) {
    return target->architecture == ARCHITECTURE_X86_64 && log_is_wanted(LOG_INFO);
}
