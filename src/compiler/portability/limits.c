// Measures each kernel against the least that a device of the full profile may report from clGetDeviceInfo.
#include "compiler/link/link.h"
#include "compiler/llvm/edit.h"
#include "compiler/portability/review.h"

enum resource {
    LOCAL_BYTES,
    CONSTANT_BYTES,
    CONSTANT_ARGUMENTS,
    ARGUMENT_BYTES,
    ARGUMENTS,
    READ_IMAGES,
    WRITTEN_IMAGES,
    SAMPLERS,
    PIPES,
    RESOURCES
};

static const struct {
    const char *unit, *query;
    size_t in_1_0, in_1_1, in_2_0; // each holds until the next
} LIMITS[RESOURCES] = {
    [LOCAL_BYTES] = {"bytes of local memory", "CL_DEVICE_LOCAL_MEM_SIZE", 16 * KIB, 32 * KIB, 32 * KIB},
    [CONSTANT_BYTES] = {"bytes of constant memory", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 64 * KIB, 64 * KIB, 64 * KIB},
    [CONSTANT_ARGUMENTS] = {"constant arguments and variables", "CL_DEVICE_MAX_CONSTANT_ARGS", 8, 8, 8},
    [ARGUMENT_BYTES] = {"bytes of arguments", "CL_DEVICE_MAX_PARAMETER_SIZE", 256, 1024, 1024},
    [ARGUMENTS] = {"arguments", "CL_DEVICE_MAX_PARAMETER_SIZE", SIZE_MAX, 128, 128},
    [READ_IMAGES] = {"images to read", "CL_DEVICE_MAX_READ_IMAGE_ARGS", 128, 128, 128},
    [WRITTEN_IMAGES] = {"images to write", "CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 8, 8, 64},
    [SAMPLERS] = {"samplers", "CL_DEVICE_MAX_SAMPLERS", 16, 16, 16},
    [PIPES] = {"pipes", "CL_DEVICE_MAX_PIPE_ARGS", 16, 16, 16},
};

#define GLOBAL_VARIABLE_LIMIT (64 * KIB)

enum { SPIR_CONSTANT_SPACE = 2 }; // in kernel_arg_addr_space

struct usage {
    struct job *job;
    size_t amounts[RESOURCES];
    struct map seen; // constants
};

// ---- Arguments ----

static void count_arguments(struct usage *usage, LLVMValueRef kernel) {
    struct job *job = usage->job;
    struct vector spaces = kernel_metadata(job, kernel, "kernel_arg_addr_space");
    struct vector accesses = kernel_metadata(job, kernel, "kernel_arg_access_qual");
    struct vector types = kernel_metadata(job, kernel, "kernel_arg_base_type");
    usage->amounts[ARGUMENTS] = spaces.count;
    for (unsigned i = 0; i < spaces.count; i++) {
        const char *access = metadata_string(job, accesses, i), *type = metadata_string(job, types, i);
        LLVMValueRef parameter = LLVMGetParam(kernel, i);
        usage->amounts[ARGUMENT_BYTES] += size_of_type(job, by_value_type(parameter) ?: LLVMTypeOf(parameter));
        usage->amounts[CONSTANT_ARGUMENTS] += LLVMConstIntGetZExtValue(spaces.items[i]) == SPIR_CONSTANT_SPACE;
        usage->amounts[SAMPLERS] += !strcmp(type, "sampler_t");
        if (!strcmp(access, "none")) continue;
        usage->amounts[!starts_with(type, "image")   ? PIPES
                       : strcmp(access, "read_only") ? WRITTEN_IMAGES
                                                     : READ_IMAGES]++;
    }
}

// ---- Variables ----

// Clang's own data is private: strings, and the initial values of private arrays.
static void count_variable(struct usage *usage, LLVMValueRef variable) {
    if (is_pointer_in(variable, ADDRESS_LOCAL)) {
        place_variable(usage->job, variable, &usage->amounts[LOCAL_BYTES]);
    } else if (LLVMIsGlobalConstant(variable) && LLVMGetLinkage(variable) != LLVMPrivateLinkage) {
        usage->amounts[CONSTANT_BYTES] += size_of_type(usage->job, LLVMGlobalGetValueType(variable));
        usage->amounts[CONSTANT_ARGUMENTS]++;
    }
}

// The operand of a variable is its initial value.
static void count_operands(struct usage *usage, LLVMValueRef user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!LLVMIsAConstant(operand) || LLVMIsAFunction(operand) || LLVMIsAConstantInt(operand) ||
            !map_add(&usage->seen, operand))
            continue;
        if (LLVMIsAGlobalVariable(operand)) count_variable(usage, operand);
        count_operands(usage, operand);
    }
}

static void count_body(struct usage *usage, LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (calls(instruction, SAMPLER_FUNCTION))
                usage->amounts[SAMPLERS] += map_add(&usage->seen, LLVMGetOperand(instruction, 0));
            count_operands(usage, instruction);
        }
    }
}

// ---- Limits ----

static void check_resources(struct review *review, struct procedure *kernel) {
    struct usage usage = {review->job, .seen = {review->job}};
    count_arguments(&usage, kernel->function);
    struct vector reached = reachable_procedures(review->job, kernel);
    FOR_EACH_IN (const struct procedure *, procedure, reached) count_body(&usage, procedure->function);
    unsigned version = review->version;
    for (enum resource i = 0; i < RESOURCES; i++) {
        size_t limit = version >= 200 ? LIMITS[i].in_2_0 : version >= 110 ? LIMITS[i].in_1_1 : LIMITS[i].in_1_0;
        if (usage.amounts[i] <= limit) continue;
        add_finding(review, SEVERITY_WARNING, position_of_definition(review, kernel->function),
                    "kernel '%s' has %zu %s, and OpenCL %u.%u promises %zu (%s)", value_name(kernel->function),
                    usage.amounts[i], LIMITS[i].unit, version / 100, version / 10 % 10, limit, LIMITS[i].query);
    }
}

// The specification promises groups of one work-item, by which no kernel with the attribute would be portable.
static void check_group_size(struct review *review, LLVMValueRef kernel) {
    struct vector sizes = kernel_metadata(review->job, kernel, "reqd_work_group_size");
    double size = 1; // the product may have 96 bits
    FOR_EACH_IN (LLVMValueRef, factor, sizes) size *= (double)LLVMConstIntGetZExtValue(factor);
    if (size == 1) return;
    size_t granted = review->question->group_size;
    add_finding(review, size > (double)granted ? SEVERITY_WARNING : SEVERITY_NOTE,
                position_of_definition(review, kernel),
                "kernel '%s' requires groups of %.0f work-items; OpenCL promises 1, and this check assumes %zu "
                "(CL_DEVICE_MAX_WORK_GROUP_SIZE)",
                value_name(kernel), size, granted);
}

static void check_variable(struct review *review, LLVMValueRef variable) {
    if (!is_pointer_in(variable, ADDRESS_GLOBAL) || LLVMIsGlobalConstant(variable) || LLVMIsDeclaration(variable))
        return;
    size_t size = size_of_type(review->job, LLVMGlobalGetValueType(variable));
    if (size > GLOBAL_VARIABLE_LIMIT)
        add_finding(review, SEVERITY_WARNING, position_of_definition(review, variable),
                    "variable '%s' has %zu bytes, and a device that has such variables promises %zu "
                    "(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)",
                    value_name(variable), size, GLOBAL_VARIABLE_LIMIT);
}

// OpenCL 1.0 stores nothing smaller than a word through a pointer.
static void check_small_stores(struct review *review, LLVMValueRef function) {
    struct job *job = review->job;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (store, block)
            if (LLVMIsAStoreInst(store) && !LLVMIsAAllocaInst(LLVMGetOperand(store, 1)) &&
                size_of_type(job, LLVMTypeOf(LLVMGetOperand(store, 0))) < sizeof(uint32_t))
                add_need(review, job_position(job, store), "a store of less than 32 bits",
                         "cl_khr_byte_addressable_store");
}

void check_limits(struct review *review, const struct call_graph *graph) {
    FOR_EACH_GLOBAL (variable, review->job->module) check_variable(review, variable);
    FOR_EACH_IN (struct procedure *, procedure, graph->procedures) {
        if (review->language_version == 100) check_small_stores(review, procedure->function);
        if (!is_kernel(procedure->function)) continue;
        check_resources(review, procedure);
        check_group_size(review, procedure->function);
    }
}
