#include "core/code.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/trace.h"

cl_int code_load(struct build *build, size_t kernel, const struct launch_facts *facts, struct text *log,
                 struct loaded_kernel **loaded) {
    uint64_t start = clock_now();
    struct kernel_code code;
    TRY(executable_generate(build->executable, kernel, facts, log, &code));
    cl_int status = build->device->ops->load(build->device, &code, log, loaded);
    kernel_code_free(&code);

    const char *name = build->executable->kernels[kernel].name;
    if (trace_enabled()) trace_call("generate", name, start);
    log_message(LOG_INFO, "generated %s for %s, local size %ux%ux%u, in %lu ms", name, build->device->info.name,
                facts->local_size[0], facts->local_size[1], facts->local_size[2], (clock_now() - start) / MILLISECOND);
    return status;
}

size_t code_read_notes(struct build *build, size_t kernel, void *notes, size_t capacity) {
    (void)build, (void)kernel, (void)notes, (void)capacity;
    return 0;
}

void code_write_notes(struct build *build, size_t kernel, const void *notes, size_t size) {
    (void)build, (void)kernel, (void)notes, (void)size;
}
