// Compiles and links modules. Between calls a module is bitcode, which any number of threads can read at once.
#include "compiler/module.h"

#include "compiler/front/source.h"
#include "compiler/ir/names.h"
#include "compiler/link/describe.h"
#include "compiler/llvm/edit.h"
#include "compiler/spirv/translate.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>

// ---- Bitcode ----

static LLVMMemoryBufferRef view_of(struct blob bitcode) {
    return LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "program", false);
}

LLVMModuleRef bitcode_read(struct job *job, struct blob bitcode) {
    LLVMMemoryBufferRef buffer = view_of(bitcode);
    LLVMModuleRef module;
    LLVMParseBitcodeInContext2(job->context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    job_check_diagnostics(job);
    return module;
}

LLVMModuleRef bitcode_read_lazily(struct job *job, struct blob bitcode) {
    LLVMModuleRef module;
    LLVMGetBitcodeModuleInContext2(job->context, view_of(bitcode), &module);
    job_check_diagnostics(job);
    return module;
}

struct blob bitcode_write(struct job *job) {
    job_check_diagnostics(job);
    return job_take_buffer(job, LLVMWriteBitcodeToMemoryBuffer(job->module));
}

// ---- Modules ----

cl_int module_create(const struct target *target, enum module_kind kind, struct blob bitcode, struct module **module) {
    *module = malloc(sizeof **module);
    if (!*module) {
        free(bitcode.data);
        return OUT_OF_MEMORY();
    }
    **module = (struct module){kind, target->architecture, bitcode};
    return CL_SUCCESS;
}

enum module_kind module_kind(const struct module *module) { return module->kind; }

void module_free(struct module *module) {
    if (!module) return;
    free(module->bitcode.data);
    text_free(&module->inputs.paths);
    free(module);
}

struct request {
    struct options options;
    const struct source *source; // or else
    const struct spirv *spirv;
    enum module_kind kind;
    struct module *const *inputs;
    size_t input_count;
    struct blob bitcode;
    struct inputs found;
};

static void record_options(struct job *job, const struct options *options) {
    const char *max_registers = job_format(job, "%u", options->max_registers);
    const char *cpu_width = job_format(job, "%u", options->cpu_width);
    FOR_EACH_FUNCTION (function, job->module) {
        if (LLVMIsDeclaration(function)) continue;
        if (options->flags & OPTION_ARGUMENT_INFO) set_string_attribute(function, ATTRIBUTE_ARGUMENT_INFO, "");
        if (options->flags & OPTION_EXACT_DIVIDE) set_string_attribute(function, ATTRIBUTE_EXACT_DIVIDE, "");
        if (options->max_registers) set_string_attribute(function, ATTRIBUTE_MAX_REGISTERS, max_registers);
        if (options->cpu_width) set_string_attribute(function, ATTRIBUTE_CPU_WIDTH, cpu_width);
        if (options->flags & OPTION_REMARKS) set_string_attribute(function, ATTRIBUTE_REMARKS, "");
        if (options->flags & OPTION_UNIFORM_GROUPS) set_string_attribute(function, ATTRIBUTE_UNIFORM_GROUPS, "true");
        // When linking, this would reach libraries that have not allowed it.
        if (options->flags & OPTION_RELAXED_MATH && options->stage == STAGE_COMPILE)
            set_string_attribute(function, ATTRIBUTE_RELAXED_MATH, "");
    }
}

static cl_int parse_options(const struct target *target, const char *string, enum option_stage stage, cl_int invalid,
                            struct text *log, struct options *options) {
    cl_int error = options_parse(target, string, stage, invalid, options);
    if (error) text_printf(log, "error: %s\n", failure_reason());
    return error;
}

static void compile(struct job *job, void *data) {
    struct request *request = data;
    if (request->source)
        source_compile(job, request->source, &request->options, &request->found);
    else
        spirv_translate(job, request->spirv, &request->options, request->kind == MODULE_EXECUTABLE);
    record_options(job, &request->options);
    job_step_done(job, "compiled");
    request->bitcode = bitcode_write(job);
}

static cl_int compile_request(const struct target *target, struct request request, const char *options,
                              struct text *log, struct module **module) {
    bool is_build = request.kind == MODULE_EXECUTABLE;
    cl_int invalid = is_build ? CL_INVALID_BUILD_OPTIONS : CL_INVALID_COMPILER_OPTIONS;
    TRY(parse_options(target, options, STAGE_COMPILE, invalid, log, &request.options));
    bool compiled = job_run(target, log, compile, &request);
    options_free(&request.options);
    cl_int failure = is_build ? CL_BUILD_PROGRAM_FAILURE : CL_COMPILE_PROGRAM_FAILURE;
    cl_int status = compiled ? module_create(target, request.kind, request.bitcode, module) : failure;
    if (status == CL_SUCCESS)
        (*module)->inputs = request.found;
    else
        text_free(&request.found.paths);
    return status;
}

cl_int module_compile(const struct target *target, const struct source *source, const char *options,
                      enum module_kind kind, struct text *log, struct module **module) {
    return compile_request(target, (struct request){.source = source, .kind = kind}, options, log, module);
}

cl_int module_translate(const struct target *target, const struct spirv *spirv, const char *options,
                        enum module_kind kind, struct text *log, struct module **module) {
    return compile_request(target, (struct request){.spirv = spirv, .kind = kind}, options, log, module);
}

static bool is_strong_definition(LLVMValueRef value) {
    return value && !LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage;
}

// LLVM's linker would find this too, but could not say where.
static void check_defined_once(struct job *job, LLVMValueRef value, LLVMValueRef earlier) {
    if (is_strong_definition(value) && is_strong_definition(earlier))
        job_fail(job, value, "'%s' is defined in more than one of the linked programs", source_name(job, value));
}

static void link_in(struct job *job, LLVMModuleRef input) {
    FOR_EACH_FUNCTION (function, input)
        check_defined_once(job, function, LLVMGetNamedFunction(job->module, value_name(function)));
    FOR_EACH_GLOBAL (global, input)
        check_defined_once(job, global, LLVMGetNamedGlobal(job->module, value_name(global)));
    LLVMLinkModules2(job->module, input);
    job_check_diagnostics(job);
}

// SPIR-V imports another module's kernel by its own name, but only the kernel's twin can be called.
static void call_twins(struct job *job) {
    FOR_EACH_FUNCTION (function, job->module) {
        if (!is_kernel(function) || !LLVMGetFirstUse(function)) continue;
        LLVMValueRef twin =
            LLVMGetNamedFunction(job->module, job_format(job, KERNEL_TWIN_PREFIX "%s", value_name(function)));
        FOR_EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            if (twin && called_function(call) == function) LLVMSetOperand(call, LLVMGetNumArgOperands(call), twin);
        }
    }
}

static void link_all(struct job *job, void *data) {
    struct request *request = data;
    job->module = LLVMModuleCreateWithNameInContext("program", job->context);
    for (size_t i = 0; i < request->input_count; i++) link_in(job, bitcode_read(job, request->inputs[i]->bitcode));
    call_twins(job);
    record_options(job, &request->options);
    job_step_done(job, "linked");
    request->bitcode = bitcode_write(job);
}

cl_int module_link(const struct target *target, struct module *const *inputs, size_t count, const char *options,
                   struct text *log, struct module **module) {
    struct request request = {.inputs = inputs, .input_count = count};
    TRY(parse_options(target, options, STAGE_LINK, CL_INVALID_LINKER_OPTIONS, log, &request.options));
    enum module_kind kind = request.options.flags & OPTION_CREATE_LIBRARY ? MODULE_LIBRARY : MODULE_EXECUTABLE;
    bool linked = job_run(target, log, link_all, &request);
    options_free(&request.options);
    return linked ? module_create(target, kind, request.bitcode, module) : CL_LINK_PROGRAM_FAILURE;
}
