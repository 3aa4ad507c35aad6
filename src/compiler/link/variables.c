// Decides which variables lie in the program's block, and makes the code find them there.
//
// Each kernel is compiled alone, with its own copy of constant data, which the optimiser can see through. The block
// holds the variables that can change, and of the constants only those whose address has to be the same everywhere:
// it is in an initial value in the block, or the code can pass it on to another kernel.
#include "compiler/link/variables.h"

#include "compiler/ir/constants.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

#include <stdlib.h>

#define MAX_BLOCK_SIZE (1024 * MIB)

struct layout {
    struct job *job;
    struct vector variables;
    struct map offsets;       // of each variable, as a size_t
    struct map held, holding; // the constants that each of the two searches has seen
};

static bool can_change(LLVMValueRef variable) {
    return !LLVMIsGlobalConstant(variable) && !is_pointer_in(variable, ADDRESS_LOCAL);
}

// A literal has no identity, so code keeps its own copy even if the block has one.
static bool is_literal(LLVMValueRef variable) {
    return LLVMIsGlobalConstant(variable) && LLVMGetUnnamedAddress(variable) == LLVMGlobalUnnamedAddr &&
           !LLVMGetNumOperands(LLVMGetInitializer(variable));
}

// ---- Addresses that leave a kernel ----

struct flow {
    struct job *job;
    bool has_variables; // if not, an address that is stored through a private or generic pointer stays in its kernel
    struct map escaping;
    struct vector pending;
};

static void escape(struct flow *flow, LLVMValueRef value) {
    bool is_pointer = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
    if (is_pointer && map_add(&flow->escaping, value)) vector_push(flow->job, &flow->pending, value);
}

// The distance between two pointers is the same in every copy of a constant.
static bool is_only_subtracted(LLVMValueRef integer) {
    FOR_EACH_USE (use, integer) {
        if (LLVMGetInstructionOpcode(LLVMGetUser(use)) != LLVMSub) return false;
        if (LLVMIsAConstantInt(LLVMGetOperand(LLVMGetUser(use), 1))) return false;
    }
    return true;
}

static void find_escapes(struct flow *flow, LLVMValueRef instruction) {
    if (LLVMIsAPtrToIntInst(instruction) && !is_only_subtracted(instruction))
        escape(flow, LLVMGetOperand(instruction, 0));
    if (LLVMIsAStoreInst(instruction) &&
        (flow->has_variables || is_pointer_in(LLVMGetOperand(instruction, 1), ADDRESS_GLOBAL)))
        escape(flow, LLVMGetOperand(instruction, 0));
}

// Marks what a pointer was derived from.
static void escape_sources(struct flow *flow, LLVMValueRef value) {
    if (LLVMIsAGlobalValue(value)) return;
    if (LLVMIsAArgument(value) || (called_function(value) && !LLVMIsDeclaration(called_function(value)))) {
        struct vector sources = sources_across_calls(flow->job, value);
        FOR_EACH_IN (LLVMValueRef, source, sources) escape(flow, source);
    } else if (!LLVMIsALoadInst(value)) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++) escape(flow, LLVMGetOperand(value, i));
    }
}

// A cast of a constant address is no instruction.
static void find_constant_casts(struct flow *flow, LLVMValueRef constant) {
    FOR_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMIsAConstantExpr(LLVMGetUser(use));
        if (user && LLVMGetConstOpcode(user) == LLVMPtrToInt && !is_only_subtracted(user)) escape(flow, constant);
        if (user) find_constant_casts(flow, user);
    }
}

static struct map find_escaping_pointers(struct job *job, bool has_variables) {
    struct flow flow = {job, has_variables, {job}};
    FOR_EACH_GLOBAL (variable, job->module) find_constant_casts(&flow, variable);
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) find_escapes(&flow, instruction);
    for (LLVMValueRef value; (value = vector_pop(&flow.pending));) escape_sources(&flow, value);
    return flow.escaping;
}

// ---- The block's members ----

static void add(struct layout *layout, LLVMValueRef variable) {
    if (map_get(&layout->offsets, variable) || is_pointer_in(variable, ADDRESS_LOCAL)) return;
    map_put(&layout->offsets, variable, job_allocate(layout->job, 1, sizeof(size_t)));
    vector_push(layout->job, &layout->variables, variable);
}

// Adds the variables whose addresses a constant holds.
static void add_held(struct layout *layout, LLVMValueRef constant) {
    if (LLVMIsAGlobalVariable(constant))
        add(layout, constant);
    else if (LLVMGetNumOperands(constant) && map_add(&layout->held, constant))
        for (int i = 0; i < LLVMGetNumOperands(constant); i++) add_held(layout, LLVMGetOperand(constant, i));
}

// Adds the variables whose initial values hold a constant, which is not known until the block has an address.
static void add_holders(struct layout *layout, LLVMValueRef constant) {
    FOR_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user))
            add(layout, user);
        else if (LLVMIsAConstant(user) && map_add(&layout->holding, user))
            add_holders(layout, user);
    }
}

static void choose_members(struct layout *layout) {
    struct job *job = layout->job;
    FOR_EACH_GLOBAL (variable, job->module) {
        if (can_change(variable)) add(layout, variable);
    }
    struct map escaping = find_escaping_pointers(job, layout->variables.count);
    FOR_EACH_GLOBAL (variable, job->module) {
        if (map_get(&escaping, variable) && !is_literal(variable)) add(layout, variable);
    }
    FOR_EACH_IN (LLVMValueRef, variable, layout->variables) {
        add_held(layout, LLVMGetInitializer(variable));
        if (!is_literal(variable)) add_holders(layout, variable);
    }
}

static void fill_block(const struct layout *layout, struct variable_block *block) {
    struct job *job = layout->job;
    FOR_EACH_IN (LLVMValueRef, variable, layout->variables) {
        LLVMSetAlignment(variable, LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), variable));
        size_t *offset = map_get(&layout->offsets, variable);
        *offset = place_variable(job, variable, &block->size);
        block->alignment = max_size(block->alignment, LLVMGetAlignment(variable));
        if (can_change(variable)) block->global_size += block->size - *offset;
    }
    if (block->size > MAX_BLOCK_SIZE)
        job_fail(job, NULL, "the program's variables take more than the limit of %zu MiB", MAX_BLOCK_SIZE / MIB);
    block->content = job_require(job, calloc(block->size + 1, 1));
    FOR_EACH_IN (LLVMValueRef, variable, layout->variables) write_initial_value(job, variable, &layout->offsets, block);
}

// ---- The code ----

static LLVMValueRef build_address(struct job *job, LLVMValueRef variable, void *offsets) {
    const size_t *offset = map_get(offsets, variable);
    if (!offset || is_literal(variable)) return variable;
    LLVMValueRef base = build_launch_field(job, offsetof(struct launch_info, variables), 64);
    base = LLVMBuildIntToPtr(job->builder, base, pointer_type(job, ADDRESS_GLOBAL), "");
    return LLVMBuildPointerCast(job->builder, build_field_address(job, base, *offset), LLVMTypeOf(variable), "");
}

static bool reaches_any(struct job *job, struct routine *kernel, const struct map *routines) {
    struct vector reached = reachable_routines(job, kernel);
    FOR_EACH_IN (struct routine *, routine, reached)
        if (map_get(routines, routine)) return true;
    return false;
}

void place_program_variables(struct job *job, const struct call_graph *graph, struct executable *executable) {
    if (!LLVMGetFirstGlobal(job->module)) return;
    struct layout layout = {job, .offsets = {job}, .held = {job}, .holding = {job}};
    choose_members(&layout);
    if (!layout.variables.count) return;
    fill_block(&layout, &executable->variables);

    struct map users = {job};
    FOR_EACH_IN (struct routine *, routine, graph->routines) {
        build_at_start(job, routine->function);
        if (replace_addresses(job, routine->function, build_address, &layout.offsets))
            map_put(&users, routine, routine);
    }
    for (size_t i = 0; i < executable->kernel_count; i++) {
        struct kernel_description *kernel = (struct kernel_description *)&executable->kernels[i];
        LLVMValueRef function = LLVMGetNamedFunction(job->module, kernel->name);
        kernel->uses_variables = reaches_any(job, map_get(&graph->by_function, function), &users);
    }
    job_run_portable_passes(job, "globaldce");
}
