// Carries origins through calls. After its own parameters a function takes the origin of each pointer among them, an
// address under which to keep the origins of its result, and the work-item.
#include "compiler/lower/bounds/bounds.h"

// These come last, so that their places do not depend on how many origins there are.
enum { ITEM_FROM_END = 1, SLOT_FROM_END = 2, FIXED_EXTRAS = 2 };

static unsigned count_pointers(LLVMValueRef function) {
    unsigned count = 0;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) count += is_pointer(LLVMGetParam(function, i));
    return count;
}

// Of a function that has its further parameters, none of which is a pointer.
static unsigned own_parameter_count(LLVMValueRef function) {
    return LLVMCountParams(function) - ORIGIN_WORDS * count_pointers(function) - FIXED_EXTRAS;
}

static LLVMValueRef add_variable(struct job *job, LLVMValueRef function, LLVMTypeRef type) {
    build_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    return LLVMBuildAlloca(job->builder, type, "");
}

// ---- Parameters ----

// A struct that is passed by value is copied in the open, where the copy is checked and takes its origins along. A
// kernel that only hands its argument on needs no second copy, and the argument keeps its name.
static LLVMValueRef build_argument(struct checker *checker, LLVMValueRef call, unsigned index) {
    struct job *job = checker->job;
    LLVMValueRef argument = LLVMGetOperand(call, index), callee = called_function(call);
    LLVMTypeRef type = by_value_type(LLVMGetParam(callee, index));
    if (!type) return argument;
    bool is_handed_on = LLVMIsAArgument(argument) && function_of(call) == checker->kernel->function &&
                        private_size(job, argument) && !LLVMGetNextUse(LLVMGetFirstUse(argument)) &&
                        LLVMCountBasicBlocks(function_of(call)) == 1;
    if (is_handed_on) return argument;

    LLVMValueRef copy = add_variable(job, function_of(call), type);
    LLVMAttributeRef alignment = get_attribute(callee, index + 1, "align");
    if (alignment) LLVMSetAlignment(copy, max_size(LLVMGetAlignment(copy), LLVMGetEnumAttributeValue(alignment)));
    build_before(job, call);
    LLVMBuildMemCpy(job->builder, copy, 1, argument, 1, integer(job, 64, size_of_type(job, type)));
    return copy;
}

static void redirect_call(struct checker *checker, LLVMValueRef call, LLVMValueRef callee) {
    struct job *job = checker->job;
    unsigned own = LLVMGetNumArgOperands(call), count = LLVMCountParams(callee);
    LLVMValueRef *arguments = job_allocate(job, count, sizeof *arguments);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = i < own ? build_argument(checker, call, i) : integer(job, 64, 0);
    build_before(job, call);
    LLVMValueRef redirected = build_call_to(job, callee, arguments, count);
    for (unsigned index = LLVMAttributeReturnIndex; index <= own; index++) {
        copy_attributes(job, redirected, call, index);
        remove_attribute(redirected, index, "byval");
    }
    replace_instruction(call, redirected);
    if (holds_pointers(LLVMTypeOf(redirected)))
        map_put(&checker->slots, redirected, add_variable(job, function_of(redirected), LLVMTypeOf(redirected)));
}

static void widen_function(struct checker *checker, LLVMValueRef function) {
    struct job *job = checker->job;
    unsigned own = LLVMCountParams(function), extra = ORIGIN_WORDS * count_pointers(function) + FIXED_EXTRAS;
    LLVMTypeRef *types = parameter_types(job, function, extra);
    for (unsigned i = own; i < own + extra; i++) types[i] = integer_type(job, 64);
    LLVMValueRef widened = move_function(job, function, types, own + extra);
    for (unsigned i = 0; i < own; i++) remove_attribute(widened, i + 1, "byval");
    FOR_EACH_USE (use, function) redirect_call(checker, LLVMGetUser(use), widened);
    LLVMDeleteFunction(function);
}

void add_parameters(struct checker *checker) {
    struct vector functions = {0};
    FOR_EACH_FUNCTION (function, checker->job->module) {
        if (is_checked(function) && function != checker->kernel->function)
            vector_push(checker->job, &functions, function);
    }
    FOR_EACH_IN (LLVMValueRef, function, functions) widen_function(checker, function);
}

// ---- Their values ----

static LLVMValueRef build_linear_id(struct job *job) {
    return build_routine_call(job, GLOBAL_LINEAR_ID, integer_type(job, 64), NULL, 0);
}

void enter_function(struct checker *checker, LLVMValueRef function) {
    struct job *job = checker->job;
    checker->function = function;
    checker->recalled = add_variable(job, function, LLVMArrayType2(integer_type(job, 64), ORIGIN_WORDS));
    if (function == checker->kernel->function) {
        build_at_start(job, function);
        checker->item = build_linear_id(job);
        return;
    }
    unsigned count = LLVMCountParams(function), own = own_parameter_count(function);
    LLVMValueRef *parameters = job_allocate(job, count, sizeof *parameters), *next = parameters + own;
    LLVMGetParams(function, parameters);
    checker->item = parameters[count - ITEM_FROM_END];
    checker->result_slot = parameters[count - SLOT_FROM_END];
    for (unsigned i = 0; i < own; i++) {
        if (!is_pointer(parameters[i])) continue;
        set_origin(checker, parameters[i], (struct origin_value){next[0], next[1], next[2]});
        next += ORIGIN_WORDS;
    }
}

void pass_origins(struct checker *checker, LLVMValueRef call) {
    unsigned count = LLVMGetNumArgOperands(call), own = own_parameter_count(called_function(call));
    for (unsigned i = 0, next = own; i < own; i++) {
        if (!is_pointer(LLVMGetOperand(call, i))) continue;
        struct origin_value origin = origin_of(checker, LLVMGetOperand(call, i));
        LLVMSetOperand(call, next++, origin.start);
        LLVMSetOperand(call, next++, origin.size);
        LLVMSetOperand(call, next++, origin.name);
    }
    LLVMValueRef slot = map_get(&checker->slots, call);
    build_before(checker->job, call);
    if (slot) LLVMSetOperand(call, count - SLOT_FROM_END, build_word(checker->job, slot));
    LLVMSetOperand(call, count - ITEM_FROM_END, checker->item);
}
