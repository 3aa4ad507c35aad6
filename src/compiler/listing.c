// Kernels are generated apart, so their texts would repeat each other's labels and helpers. Linking them just before
// the back end gives one module that an assembler accepts.
#include "compiler/listing.h"

#include "compiler/executable.h"
#include "compiler/lower/lower.h"
#include "compiler/module.h"

#include <llvm-c/Linker.h>
#include <stdlib.h>

struct request {
    const struct kernel_code *parts;
    size_t count;
    enum listing_form form;
    struct text *listing;
};

static void list(struct job *job, void *data) {
    const struct request *request = data;
    job->module = bitcode_read(job, request->parts[0].image);
    for (size_t i = 1; i < request->count; i++) {
        LLVMLinkModules2(job->module, bitcode_read(job, request->parts[i].image));
        job_check_diagnostics(job);
    }
    if (request->form == LISTING_IR) {
        char *text = LLVMPrintModuleToString(job->module);
        text_printf(request->listing, "%s", text);
        LLVMDisposeMessage(text);
    } else {
        char *text = (job->target->architecture == ARCHITECTURE_NVPTX ? ptx_emit : job_emit_assembly)(job).data;
        text_printf(request->listing, "%s", text);
        free(text);
    }
}

cl_int executable_list(const struct executable *executable, const struct listed_kernel *kernels, size_t count,
                       enum listing_form form, struct text *log, struct text *listing) {
    if (!count) return CL_SUCCESS;
    struct kernel_code *parts = calloc(count, sizeof *parts);
    if (!parts) return OUT_OF_MEMORY();
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        status = executable_optimise(executable, kernels[i].index, &kernels[i].facts, log, &parts[i]);
    struct request request = {parts, count, form, listing};
    if (status == CL_SUCCESS && !job_run(whole_of(executable)->target, log, list, &request))
        status = CL_BUILD_PROGRAM_FAILURE;
    for (size_t i = 0; i < count; i++) kernel_code_free(&parts[i]);
    free(parts);
    return status;
}
