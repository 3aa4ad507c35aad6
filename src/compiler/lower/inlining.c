// Marks functions `alwaysinline` or `noinline`.
//
// A function that has to be in the kernel's body to be lowered at all is inlined, and a recursive one is not. The CPU's
// back end weighs the rest itself. For the GPU they are inlined too, unless they ask not to be, or are huge and called
// more than once: copying those would make code grow exponentially with the depth of calls.
#include "compiler/ir/calls.h"
#include "compiler/ir/names.h"
#include "compiler/llvm/edit.h"
#include "compiler/lower/passes.h"

// In instructions, with callees inlined.
enum { MAX_COPIED_SIZE = 50000 };

enum { NEEDS_KERNEL_BODY = EFFECT_PLACEHOLDER | EFFECT_LOCAL_VARIABLE | EFFECT_RECURSION };

static bool is_marked(LLVMValueRef function, const char *name) {
    return get_attribute(function, LLVMAttributeFunctionIndex, name);
}

static void clear_marks(LLVMValueRef function) {
    static const char *const MARKS[] = {"alwaysinline", "noinline", "optnone"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        remove_attribute(function, LLVMAttributeFunctionIndex, MARKS[i]);
        FOR_EACH_USE (use, function) remove_attribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, MARKS[i]);
    }
}

// Null leaves the choice to the back end.
static const char *mark_for(struct job *job, const struct routine *routine) {
    LLVMValueRef function = routine->function;
    if (routine->is_recursive) return "noinline";
    if (routine->effects & NEEDS_KERNEL_BODY) return "alwaysinline";
    if (strstr(value_name(function), KERNEL_TWIN_PREFIX)) return "alwaysinline"; // its `noinline` is Clang's
    if (is_marked(function, "noinline")) return "noinline";
    if (routine->size > MAX_COPIED_SIZE && routine->caller_count > 1) return "noinline";
    return job->target->architecture == ARCHITECTURE_NVPTX || is_marked(function, "alwaysinline") ? "alwaysinline"
                                                                                                  : NULL;
}

static void add_inlined_sizes(struct job *job, struct routine *routine) {
    FOR_EACH_IN (struct routine *, callee, routine->callees) {
        if (!callee->is_recursive && is_marked(callee->function, "alwaysinline")) routine->size += callee->size;
        if (routine->size > MAX_FUNCTION_SIZE)
            job_fail(job, NULL, "the kernel has more than %d instructions once inlined", MAX_FUNCTION_SIZE);
    }
}

bool choose_inlining(struct job *job, LLVMValueRef kernel) {
    struct call_graph graph = call_graph_create(job);
    FOR_EACH_IN (struct routine *, routine, graph.routines) {
        add_inlined_sizes(job, routine);
        const char *mark = routine->function == kernel ? NULL : mark_for(job, routine);
        clear_marks(routine->function);
        if (mark) add_attribute(job, routine->function, LLVMAttributeFunctionIndex, mark, 0);
    }
    const struct routine *root = map_get(&graph.by_function, kernel);
    return root->effects & EFFECT_RECURSION;
}
