// Turns one kernel of an executable into code.
#include "compiler/lower/passes.h"
#include "compiler/shards.h"

#include <stdlib.h>

enum purpose { FOR_LAUNCHES, FOR_EXPORT, FOR_LISTING };

struct generation {
    const struct whole_executable *whole;
    size_t index;
    struct lowered_kernel kernel;
    struct kernel_code *code;
    enum purpose purpose;
};

static void generate(struct job *job, void *data) {
    struct generation *generation = data;
    struct lowered_kernel *kernel = &generation->kernel;
    struct kernel_code *code = generation->code;
    job->keeps_ir = generation->purpose == FOR_LISTING;
    kernel->function = volumes_read(job, generation->whole, generation->index);
    lower_kernel(job, kernel);
    code->entry = job_require(job, strdup(kernel->description->name));
    (job->target->architecture == ARCHITECTURE_NVPTX ? ptx_generate : simd_generate)(job, kernel, code);
}

static cl_int generate_kernel(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                              enum purpose purpose, struct text *log, struct kernel_code *code) {
    const struct whole_executable *whole = whole_of(executable);
    struct kernel_description description = executable->kernels[kernel];
    description.has_remarks |= logs_remarks(whole->target); // the log is stored with the code, and repeated from there
    struct launch_facts known = *facts;
    known.uniform_groups |= description.needs_uniform_groups;
    if (description.required_size[0] && known.uniform_groups)
        memcpy(known.local_size, description.required_size, sizeof known.local_size);

    memset(code, 0, sizeof *code); // its padding is saved too
    struct lowered_kernel lowered = {
        .description = &description, .facts = &known, .is_exported = purpose == FOR_EXPORT};
    struct generation generation = {whole, kernel, lowered, code, purpose};
    if (job_run(whole->target, log, generate, &generation)) return CL_SUCCESS;
    kernel_code_free(code);
    return CL_BUILD_PROGRAM_FAILURE;
}

cl_int executable_generate(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                           struct text *log, struct kernel_code *code) {
    return generate_kernel(executable, kernel, facts, FOR_LAUNCHES, log, code);
}

cl_int executable_optimise(const struct executable *executable, size_t kernel, const struct launch_facts *facts,
                           struct text *log, struct kernel_code *code) {
    return generate_kernel(executable, kernel, facts, FOR_LISTING, log, code);
}

// Those are the facts of every grid.
cl_int executable_export(const struct executable *executable, size_t kernel, struct text *log,
                         struct kernel_code *code) {
    const struct launch_facts facts = {.zero_offset = true, .uniform_groups = true};
    return generate_kernel(executable, kernel, &facts, FOR_EXPORT, log, code);
}

void kernel_code_free(struct kernel_code *code) {
    free(code->image.data);
    free(code->entry);
    *code = (struct kernel_code){0};
}
