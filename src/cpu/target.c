// What code for the CPU is generated for.
#include "core/target.h"

#include "base/settings.h"
#include "compiler/simd/host.h"
#include "core/features.h"

static struct target completed(struct target target) {
    target.extensions = COMMON_EXTENSIONS " cl_weft_host_functions";
    target.api_extensions = COMMON_API_EXTENSIONS;
    target.stack_size = settings()->stack_size;
    target.checks_bounds = settings()->check;
    return target;
}

struct target host_target(void) { return completed(simd_host_target()); }

bool cpu_level_target(const char *name, struct target *target) {
    if (!simd_level_target(name, target)) return false;
    *target = completed(*target);
    return true;
}
