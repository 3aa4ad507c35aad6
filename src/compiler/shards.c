// The linker picks a kernel out of bitcode that is read lazily. It does read every declaration, so many kernels are
// kept in several volumes.
#include "compiler/shards.h"

#include "base/record.h"
#include "compiler/llvm/core.h"
#include "compiler/module.h"

#include <llvm-c/Linker.h>
#include <stdlib.h>

// Keeps the program's names from meeting those of the built-ins, of the C library and of PTX.
#define USER_PREFIX "user."

enum { KERNELS_PER_VOLUME = 256 };

// Makes the job's module of these kernels. The linker brings in a `linkonce` function only where it is declared, and
// an internal one only where it is used.
static void pick_kernels(struct job *job, struct blob bitcode, const struct kernel_description *kernels, size_t count) {
    job->module = LLVMModuleCreateWithNameInContext(kernels->name, job->context);
    LLVMTypeRef any_type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    for (size_t i = 0; i < count; i++)
        LLVMAddFunction(job->module, job_format(job, USER_PREFIX "%s", kernels[i].name), any_type);
    LLVMLinkModules2(job->module, bitcode_read_lazily(job, bitcode));
    job_check_diagnostics(job);
}

static size_t count_kernels(const struct executable *executable) {
    return executable->kernel_count + executable->has_constructor;
}

// Each volume has its own copy of what its kernels reach, which a smaller program does not repay.
static bool has_volumes(const struct executable *executable) {
    return count_kernels(executable) > 2 * (size_t)KERNELS_PER_VOLUME;
}

static void prepare_for_picking(struct job *job, LLVMValueRef value) {
    if (LLVMIsDeclaration(value)) return;
    set_value_name(value, job_format(job, USER_PREFIX "%s", value_name(value)));
    if (LLVMGetLinkage(value) == LLVMExternalLinkage) LLVMSetLinkage(value, LLVMLinkOnceODRLinkage);
}

static void divide_into_volumes(struct job *job, struct whole_executable *whole, struct text *volumes) {
    size_t count = count_kernels(&whole->public);
    for (size_t first = 0; first < count; first += KERNELS_PER_VOLUME) {
        LLVMDisposeModule(job->module);
        pick_kernels(job, whole->bitcode, whole->public.kernels + first, min_size(count - first, KERNELS_PER_VOLUME));
        struct blob volume = bitcode_write(job);
        record_put_blob(volumes, volume.data, volume.size);
        free(volume.data);
    }
    if (volumes->truncated) job_require(job, NULL);
    free(whole->bitcode.data);
    whole->bitcode = (struct blob){volumes->data, volumes->length};
    *volumes = (struct text){0};
}

void volumes_write(struct job *job, struct whole_executable *whole, struct text *scratch) {
    FOR_EACH_FUNCTION (function, job->module) prepare_for_picking(job, function);
    FOR_EACH_GLOBAL (global, job->module) prepare_for_picking(job, global);
    whole->bitcode = bitcode_write(job);
    if (has_volumes(&whole->public)) divide_into_volumes(job, whole, scratch);
}

static struct blob bitcode_with(const struct whole_executable *whole, size_t kernel) {
    if (!has_volumes(&whole->public)) return whole->bitcode;
    struct reader reader = reader_of(whole->bitcode);
    for (size_t i = 0; i < kernel / KERNELS_PER_VOLUME; i++) record_view_blob(&reader);
    return record_view_blob(&reader);
}

LLVMValueRef volumes_read(struct job *job, const struct whole_executable *whole, size_t kernel) {
    const struct kernel_description *description = &whole->public.kernels[kernel];
    pick_kernels(job, bitcode_with(whole, kernel), description, 1);
    LLVMValueRef function = LLVMGetNamedFunction(job->module, job_format(job, USER_PREFIX "%s", description->name));
    LLVMSetLinkage(function, LLVMExternalLinkage);
    return function;
}
