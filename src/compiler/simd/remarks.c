// Tells the user what the vectoriser did: in the build log under -weft-remarks, and in Weft's own under WEFT_LOG=info.
#include "base/log.h"
#include "compiler/simd/simd.h"

void remark(struct simd_kernel *kernel, LLVMValueRef where, const char *format, ...) {
    const struct kernel_description *description = kernel->lowered->description;
    if (!description->has_remarks && !log_is_wanted(LOG_INFO)) return;
    struct job *job = kernel->job;
    va_list arguments;
    va_start(arguments, format);
    const char *message = job_vformat(job, format, arguments);
    va_end(arguments);
    char *line = job_format(job, "%sremark: kernel '%s': %s", job_position(job, where), description->name, message);

    // Unrolling, inlining and widening all repeat a place in the source.
    FOR_EACH_IN (const char *, earlier, kernel->remarks)
        if (!strcmp(earlier, line)) return;
    vector_push(job, &kernel->remarks, line);
    if (description->has_remarks) text_printf(job->log, "%s\n", line);
    log_message(LOG_INFO, "%s", line);
}
