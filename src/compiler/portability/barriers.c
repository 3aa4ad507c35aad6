// Finds barriers and collectives that only some work-items may reach. Calls are inlined first, so a function is judged
// by the arguments that it gets.
//
// A back end has to prove that values agree. This check must not raise false alarms, and so takes a program to be free
// of races: all items that read one address get one value.
#include "compiler/ir/dialect.h"
#include "compiler/ir/divergence.h"
#include "compiler/ir/graph.h"
#include "compiler/link/link.h"
#include "compiler/llvm/edit.h"
#include "compiler/portability/review.h"

// In instructions: of a function that is inlined more than once, and of all that is inlined.
enum { MAX_COPIED_SIZE = 50000, INLINING_BUDGET = 2000000 };
enum { MEETING_EFFECTS = EFFECT_BARRIER | EFFECT_EXCHANGE };

enum scope { SUB_GROUP = 1, WORK_GROUP = 2, BOTH = SUB_GROUP | WORK_GROUP };

// The first row that matches counts. In other scopes, a result differs if an argument does.
static const struct builtin {
    const char *patterns;
    enum scope meets;           // all of whose items have to call it
    enum scope differs, agrees; // in which its result always does
} BUILTINS[] = {
    {"get_local_id get_global_id get_local_linear_id get_global_linear_id get_sub_group_local_id", .differs = BOTH},
    {"get_sub_group_id", .differs = WORK_GROUP},
    {"atomic_load*"},
    {"atomic_* atom_* sub_group_elect sub_group_non_uniform_scan_* get_sub_group_??_mask", .differs = BOTH},
    {"work_group_scan_*", WORK_GROUP, .differs = BOTH},
    {"barrier work_group_* async_work_group_* wait_group_events", WORK_GROUP, .agrees = BOTH},
    {"sub_group_scan_*", SUB_GROUP, .differs = BOTH},
    {"sub_group_barrier sub_group_all sub_group_any sub_group_broadcast sub_group_reduce_*", SUB_GROUP,
     .agrees = SUB_GROUP},
    {"sub_group_ballot sub_group_*broadcast* sub_group_non_uniform_*", .agrees = SUB_GROUP},
    {"*"},
};

struct analysis {
    struct review *review;
    const struct call_graph *calls;
    struct map *builtins; // rows by declaration
    struct graph *graph;
    struct vector group_size; // the required one, or empty
    enum scope scope;
};

static struct builtin builtin_called(const struct analysis *analysis, LLVMValueRef instruction) {
    LLVMValueRef callee = called_function(instruction);
    if (!callee) return (struct builtin){0};
    const struct procedure *procedure = map_get(&analysis->calls->by_function, callee);
    if (procedure) return (struct builtin){.meets = procedure->effects & EFFECT_BARRIER ? WORK_GROUP : 0};
    return *(const struct builtin *)map_get(analysis->builtins, callee);
}

// ---- Arithmetic on ids that is the same for all items ----

static LLVMValueRef without_casts(LLVMValueRef value) {
    while (LLVMIsATruncInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

// The dimension for which a value is the result of one of those functions: 0 if they take none. Otherwise -1.
static int dimension_of(const struct analysis *analysis, LLVMValueRef value, const char *functions) {
    LLVMValueRef call = without_casts(value), callee = called_function(call);
    if (!callee || !matches_any(functions, source_name(analysis->review->job, callee))) return -1;
    if (!LLVMGetNumArgOperands(call)) return 0;
    LLVMValueRef dimension = LLVMIsAConstantInt(LLVMGetOperand(call, 0));
    return dimension && LLVMConstIntGetZExtValue(dimension) < 3 ? (int)LLVMConstIntGetZExtValue(dimension) : -1;
}

// Zero if it is not known.
static uint64_t required_size(const struct analysis *analysis, int dimension) {
    return dimension >= 0 && analysis->group_size.count
               ? LLVMConstIntGetZExtValue(analysis->group_size.items[dimension])
               : 0;
}

static bool is_whole_groups(const struct analysis *analysis, LLVMValueRef id, uint64_t divisor) {
    uint64_t size = required_size(analysis, dimension_of(analysis, id, "get_global_id get_local_id"));
    return size && divisor % size == 0;
}

// Such as get_global_id(0) / get_local_size(0), which is the group's number.
static bool cancels_item(const struct analysis *analysis, LLVMValueRef instruction) {
    if (!LLVMIsABinaryOperator(instruction)) return false;
    LLVMValueRef left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
    int global = dimension_of(analysis, left, "get_global_id");
    uint64_t number = LLVMIsAConstantInt(right) && integer_bits(right) <= 64 ? LLVMConstIntGetZExtValue(right) : 0;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMSub: return global >= 0 && global == dimension_of(analysis, right, "get_local_id");
    case LLVMLShr:
    case LLVMAShr: return number && number < 64 && is_whole_groups(analysis, left, (uint64_t)1 << number);
    case LLVMUDiv:
    case LLVMSDiv:
        if (analysis->scope == SUB_GROUP && dimension_of(analysis, left, "get_*al_id get_*_linear_id") == 0 &&
            dimension_of(analysis, right, "get_*sub_group_size") == 0)
            return true;
        if (number) return is_whole_groups(analysis, left, number);
        return global >= 0 && global == dimension_of(analysis, right, "get_local_size get_enqueued_local_size");
    default: return false;
    }
}

// ---- Functions ----

static bool is_source(const void *data, LLVMValueRef instruction) {
    const struct analysis *analysis = data;
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) return true;
    return builtin_called(analysis, instruction).differs & analysis->scope &&
           required_size(analysis, dimension_of(analysis, instruction, "get_global_id get_local_id")) != 1;
}

static bool agrees_anyway(const void *data, LLVMValueRef instruction, LLVMValueRef operand) {
    const struct analysis *analysis = data;
    (void)operand;
    return builtin_called(analysis, instruction).agrees & analysis->scope || cancels_item(analysis, instruction);
}

// A condition that joins others with && or || may have no position.
static const char *position_of_cause(struct job *job, LLVMValueRef branch) {
    const char *position = job_position(job, LLVMGetOperand(branch, 0));
    return *position ? position : job_position(job, branch);
}

static void report(struct analysis *analysis, LLVMValueRef function, LLVMValueRef call, LLVMValueRef cause) {
    struct job *job = analysis->review->job;
    struct finding *finding = add_finding(analysis->review, SEVERITY_WARNING, job_position(job, call),
                                          "only some work-items of a %s may reach '%s' in '%s', which is undefined",
                                          analysis->scope == WORK_GROUP ? "work-group" : "sub-group",
                                          source_name(job, called_function(call)), source_name(job, function));
    finding->detail =
        job_format(job, "%snote: this condition may differ between them\n", position_of_cause(job, cause));
}

static void check_scope(struct analysis analysis, LLVMValueRef function, enum scope scope) {
    analysis.scope = scope;
    struct divergence divergence = {analysis.graph, &analysis, is_source, agrees_anyway, .ignores_undef = true};
    find_divergence(&divergence);
    FOR_EACH_IN (const struct node *, node, analysis.graph->nodes)
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (divergence.causes[node->index] && builtin_called(&analysis, instruction).meets == scope)
                report(&analysis, function, instruction, divergence.causes[node->index]);
}

static void check_function(struct analysis analysis, const struct procedure *procedure) {
    struct job *job = analysis.review->job;
    analysis.graph = graph_create(job, procedure->function);
    analysis.group_size = kernel_metadata(job, procedure->function, "reqd_work_group_size");
    if (procedure->effects & EFFECT_BARRIER) check_scope(analysis, procedure->function, WORK_GROUP);
    if (procedure->effects & EFFECT_EXCHANGE) check_scope(analysis, procedure->function, SUB_GROUP);
}

// ---- The module ----

// Callees come first, so their sizes are final.
static void mark_calls(struct job *job, const struct call_graph *graph, struct procedure *procedure, size_t *budget) {
    FOR_EACH_BLOCK (block, procedure->function) {
        FOR_EACH_INSTRUCTION (call, block) {
            LLVMValueRef function = called_function(call);
            const struct procedure *callee = function ? map_get(&graph->by_function, function) : NULL;
            if (!callee || callee->is_recursive || callee->size > *budget) continue;
            if (callee->size > MAX_COPIED_SIZE && callee->caller_count > 1) continue;
            procedure->size += callee->size;
            *budget -= callee->size;
            remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
            add_attribute(job, call, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        }
    }
}

static void inline_calls(struct job *job, const struct call_graph *graph) {
    struct map needed = {job};
    for (size_t i = graph->procedures.count; i-- > 0;) {
        struct procedure *procedure = graph->procedures.items[i];
        remove_attribute(procedure->function, LLVMAttributeFunctionIndex, "alwaysinline");
        remove_attribute(procedure->function, LLVMAttributeFunctionIndex, "optnone");
        if (procedure->effects & MEETING_EFFECTS) map_put(&needed, procedure, procedure);
        if (map_get(&needed, procedure))
            FOR_EACH_IN (struct procedure *, callee, procedure->callees) map_put(&needed, callee, callee);
    }
    size_t budget = INLINING_BUDGET;
    FOR_EACH_IN (struct procedure *, procedure, graph->procedures)
        if (map_get(&needed, procedure)) mark_calls(job, graph, procedure, &budget);
    // Passes that merge or move code would lose its positions.
    if (needed.count) job_run_portable_passes(job, "always-inline,function(sroa,sccp)");
}

static struct map classify_builtins(struct job *job) {
    struct map rows = {job};
    FOR_EACH_FUNCTION (function, job->module) {
        const struct builtin *row = BUILTINS;
        while (!matches_any(row->patterns, source_name(job, function))) row++;
        map_put(&rows, function, (void *)row);
    }
    return rows;
}

void check_barriers(struct review *review, const struct call_graph *graph) {
    struct job *job = review->job;
    struct map called = {job};
    FOR_EACH_IN (const struct procedure *, procedure, graph->procedures)
        if (procedure->caller_count) map_put(&called, procedure->function, procedure->function);
    inline_calls(job, graph);
    struct call_graph calls = call_graph_create(job);
    struct map builtins = classify_builtins(job);
    // A function that has been inlined everywhere has been judged there.
    FOR_EACH_IN (const struct procedure *, procedure, calls.procedures)
        if (procedure->effects & MEETING_EFFECTS && (procedure->caller_count || !map_get(&called, procedure->function)))
            check_function((struct analysis){review, &calls, &builtins}, procedure);
}
