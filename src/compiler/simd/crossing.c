// Finds the values that are live at each barrier, and decides how each gets across: computed again from the ids and
// arguments, kept once for the group, or kept for every work-item. Rematerialisation follows Briggs, Cooper and
// Torczon (1992); item arrays are shared by first-fit colouring.
#include "compiler/ir/graph.h"
#include "compiler/simd/simd.h"

// What a recomputed expression may hold. Its uniform part is hoisted out of the loop over items, and costs only
// compile time.
enum { MAX_OPERATIONS = 32, MAX_VARYING_OPERATIONS = 8 };

struct effort {
    unsigned operations, varying_operations;
};

// An item array, and the barriers at which it holds a value.
struct cell {
    struct item_array array;
    size_t alignment;
    bool *is_busy;
};

static bool is_slow(LLVMValueRef instruction) {
    if (is_integer_division(instruction)) return !LLVMIsAConstant(LLVMGetOperand(instruction, 1));
    return LLVMGetInstructionOpcode(instruction) == LLVMFDiv || LLVMGetInstructionOpcode(instruction) == LLVMFRem;
}

// Floating-point results are never recomputed: under fast-math flags two copies need not agree.
static bool is_recomputable(const struct simd_kernel *kernel, LLVMValueRef value, struct effort *effort) {
    if (!LLVMIsAInstruction(value)) return true;
    if (!is_pure(value) || is_slow(value) || LLVMCanValueUseFastMathFlags(value)) return false;
    effort->varying_operations += map_get(&kernel->varying, value) != NULL;
    if (++effort->operations > MAX_OPERATIONS || effort->varying_operations > MAX_VARYING_OPERATIONS) return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_recomputable(kernel, LLVMGetOperand(value, i), effort)) return false;
    return true;
}

static bool is_free_at(const struct cell *cell, const struct vector *barriers) {
    FOR_EACH_IN (struct barrier *, barrier, *barriers)
        if (cell->is_busy[barrier->number]) return false;
    return true;
}

static struct cell *find_cell(struct simd_kernel *kernel, struct vector *cells, LLVMTypeRef type,
                              const struct vector *barriers) {
    struct job *job = kernel->job;
    size_t size = size_of_type(job, type), alignment = alignment_of_type(job, type);
    FOR_EACH_IN (struct cell *, cell, *cells)
        if (cell->array.stride == size && cell->alignment == alignment && is_free_at(cell, barriers)) return cell;

    struct cell *cell = job_allocate(job, 1, sizeof *cell);
    *cell = (struct cell){reserve_item_array(kernel, size, alignment), alignment,
                          job_allocate(job, kernel->barriers.count, sizeof(bool))};
    vector_push(job, cells, cell);
    return cell;
}

// Uniforms share no storage: items that have parted would overwrite each other's.
static void add_crossing(struct simd_kernel *kernel, struct vector *cells, LLVMValueRef value,
                         const struct vector *barriers) {
    struct job *job = kernel->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    struct crossing *crossing = job_allocate(job, 1, sizeof *crossing);
    if (is_recomputable(kernel, value, &(struct effort){0})) {
        *crossing = (struct crossing){value, RECOMPUTED};
    } else if (!map_get(&kernel->varying, value)) {
        size_t offset = reserve(job, &kernel->uniforms, size_of_type(job, type), alignment_of_type(job, type));
        *crossing = (struct crossing){value, KEPT_PER_GROUP, .offset = offset};
    } else {
        struct cell *cell = find_cell(kernel, cells, type, barriers);
        FOR_EACH_IN (struct barrier *, barrier, *barriers) cell->is_busy[barrier->number] = true;
        *crossing = (struct crossing){value, KEPT_PER_ITEM, .array = cell->array};
    }
    map_put(&kernel->crossings, value, crossing);
    FOR_EACH_IN (struct barrier *, barrier, *barriers) vector_push(job, &barrier->live, crossing);
}

// Saving and restoring at each barrier of a single region would take code for every pair of value and barrier.
static void add_to_record(struct simd_kernel *kernel, struct area *record, LLVMValueRef value) {
    struct job *job = kernel->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    struct crossing *crossing = job_allocate(job, 1, sizeof *crossing);
    *crossing = (struct crossing){value, IN_RECORD,
                                  reserve(job, record, size_of_type(job, type), alignment_of_type(job, type))};
    map_put(&kernel->crossings, value, crossing);
}

static void find_barriers(const struct simd_kernel *kernel, const struct node_set *live, struct vector *barriers) {
    barriers->count = 0;
    FOR_EACH_IN (struct node *, node, live->members) {
        struct barrier *barrier = map_get(&kernel->barrier_of, node);
        if (barrier) vector_push(kernel->job, barriers, barrier);
    }
}

void plan_crossings(struct simd_kernel *kernel) {
    kernel->crossings = (struct map){kernel->job};
    if (!kernel->at_barrier.members.count) return;
    struct node_set live = node_set_create(kernel->graph);
    struct vector cells = {0}, barriers = {0};
    struct area record = {.alignment = 1};
    FOR_EACH_IN (struct node *, home, kernel->graph->nodes) {
        FOR_EACH_INSTRUCTION (instruction, home->block) {
            if (LLVMIsAAllocaInst(instruction)) continue;
            find_live_blocks(kernel->graph, instruction, &live);
            find_barriers(kernel, &live, &barriers);
            if (!barriers.count) continue;
            if (kernel->has_one_region)
                add_to_record(kernel, &record, instruction);
            else
                add_crossing(kernel, &cells, instruction, &barriers);
        }
    }
    kernel->records = reserve_item_array(kernel, record.size, record.alignment);
}
