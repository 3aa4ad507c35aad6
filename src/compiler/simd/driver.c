// Builds the loops around the regions. A sweep runs one region for every work-item of a group. The driver, which is
// the group_function, runs sweep after sweep for each group of its range: the state machine of Karrenberg and Hack,
// "Improving Performance of OpenCL on CPUs" (2012).
#include "compiler/simd/simd.h"

// With more regions than this the sweeps stay functions, since LLVM's time grows faster than a function's size.
enum { MAX_INLINED_SWEEPS = 16 };

// Beyond the first four, which enum parameter names.
enum { DRIVER_FIRST_GROUP = PARAMETER_DYNAMIC_LOCAL + 1, DRIVER_END_GROUP, DRIVER_PARAMETERS };

// ---- Variables and loops ----

static LLVMValueRef add_variable(struct job *job, LLVMValueRef initial) {
    LLVMValueRef variable = LLVMBuildAlloca(job->builder, LLVMTypeOf(initial), "");
    LLVMBuildStore(job->builder, initial, variable);
    return variable;
}

static LLVMValueRef read_variable(struct job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(variable), variable, "");
}

static LLVMValueRef build_increment(struct job *job, LLVMValueRef value) {
    return LLVMBuildNUWAdd(job->builder, value, LLVMConstInt(LLVMTypeOf(value), 1, false), "");
}

static LLVMBasicBlockRef next_block(struct job *job, const char *name) {
    return append_block(job, LLVMGetBasicBlockParent(LLVMGetInsertBlock(job->builder)), name);
}

// Returns the counter of a loop that runs at least once.
static LLVMValueRef open_loop(struct job *job, LLVMValueRef first) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(job->builder), header = next_block(job, "loop");
    LLVMBuildBr(job->builder, header);
    LLVMPositionBuilderAtEnd(job->builder, header);
    LLVMValueRef counter = LLVMBuildPhi(job->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(counter, &first, &before, 1);
    return counter;
}

static void close_loop(struct job *job, LLVMValueRef counter, LLVMValueRef end) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(job->builder), after = next_block(job, "after");
    LLVMValueRef next = build_increment(job, counter);
    LLVMAddIncoming(counter, &next, &latch, 1);
    LLVMValueRef goes_on = LLVMBuildICmp(job->builder, LLVMIntULT, next, end, "");
    LLVMBuildCondBr(job->builder, goes_on, LLVMGetInstructionParent(counter), after);
    LLVMPositionBuilderAtEnd(job->builder, after);
}

// An element of one of the arrays in struct launch_info.
static LLVMValueRef read_info(struct job *job, LLVMValueRef info, size_t array, size_t element_size, unsigned index) {
    LLVMValueRef address = build_field_address(job, info, array + index * element_size);
    LLVMValueRef value = LLVMBuildLoad2(job->builder, integer_type(job, 8 * element_size), address, "");
    mark_invariant(job, value);
    return value;
}

// ---- Sweeps ----

static LLVMValueRef build_local_size(const struct simd_kernel *kernel, LLVMValueRef info, unsigned dimension) {
    uint32_t known = kernel->lowered->facts->local_size[dimension];
    if (known) return integer(kernel->job, 32, known);
    return read_info(kernel->job, info, offsetof(struct launch_info, local_size), sizeof(uint32_t), dimension);
}

// Runs the region if the item waits at its start, and records where the item waits next. An item that waits elsewhere
// has broken the rules, and is ended. `next` receives the last barrier that any item reaches.
static void build_call_if_waiting(struct job *job, const struct region *region, LLVMValueRef *arguments,
                                  struct item_array waits_at, LLVMValueRef next) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef none = integer(job, 32, NO_BARRIER), start = arguments[PARAMETER_START];
    LLVMValueRef address = build_item_address(job, arguments, waits_at);
    LLVMValueRef waited = LLVMBuildLoad2(builder, LLVMTypeOf(start), address, "");
    LLVMBuildStore(builder, none, address);
    LLVMValueRef runs =
        LLVMBuildSelect(builder, LLVMBuildIsNull(builder, start, ""), LLVMConstAllOnes(integer_type(job, 1)),
                        LLVMBuildICmp(builder, LLVMIntEQ, waited, start, ""), "");
    LLVMBasicBlockRef run = next_block(job, "run"), skip = next_block(job, "skip");
    LLVMBuildCondBr(builder, runs, run, skip);

    LLVMPositionBuilderAtEnd(builder, run);
    LLVMValueRef reached = build_call_to(job, region->function, arguments, ITEM_PARAMETERS);
    LLVMBuildStore(builder, reached, address);
    LLVMValueRef has_ended = LLVMBuildIsNull(builder, reached, "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, has_ended, read_variable(job, next), reached, ""), next);
    LLVMBuildBr(builder, skip);
    LLVMPositionBuilderAtEnd(builder, skip);
}

// The sweep returns the barrier that the group has reached.
static LLVMValueRef build_sweep(struct simd_kernel *kernel, const struct region *region, struct item_array waits_at) {
    struct job *job = kernel->job;
    LLVMValueRef sweep = add_function(kernel, "sweep", GROUP_PARAMETERS);
    LLVMValueRef arguments[ITEM_PARAMETERS], sizes[3];
    LLVMGetParams(sweep, arguments);
    LLVMValueRef next = add_variable(job, integer(job, 32, NO_BARRIER));
    LLVMValueRef item = add_variable(job, integer(job, 64, 0));
    LLVMValueRef count = integer(job, 32, 1);
    for (unsigned d = 0; d < 3; d++) {
        sizes[d] = build_local_size(kernel, arguments[PARAMETER_INFO], d);
        count = LLVMBuildNUWMul(job->builder, count, sizes[d], "");
    }
    arguments[PARAMETER_ITEM_COUNT] = LLVMBuildZExt(job->builder, count, integer_type(job, 64), "");

    for (unsigned d = 3; d-- > 0;) arguments[PARAMETER_LOCAL_ID + d] = open_loop(job, integer(job, 32, 0));
    arguments[PARAMETER_ITEM] = read_variable(job, item);
    if (kernel->items_may_part)
        build_call_if_waiting(job, region, arguments, waits_at, next);
    else
        LLVMBuildStore(job->builder, build_call_to(job, region->function, arguments, ITEM_PARAMETERS), next);
    LLVMBuildStore(job->builder, build_increment(job, arguments[PARAMETER_ITEM]), item);
    for (unsigned d = 0; d < 3; d++) close_loop(job, arguments[PARAMETER_LOCAL_ID + d], sizes[d]);
    LLVMBuildRet(job->builder, read_variable(job, next));

    add_attribute(job, region->function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    if (kernel->regions.count <= MAX_INLINED_SWEEPS)
        add_attribute(job, sweep, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    return sweep;
}

// ---- The driver ----

struct driver {
    struct simd_kernel *kernel;
    struct map sweeps;                        // by region
    LLVMValueRef arguments[GROUP_PARAMETERS]; // for them
    LLVMValueRef barrier;                     // a variable: where the group waits
    LLVMValueRef group_id[3];                 // variables
    LLVMValueRef group_count[3];
};

static LLVMValueRef add_driver_function(struct simd_kernel *kernel, const char *name) {
    struct job *job = kernel->job;
    LLVMTypeRef types[DRIVER_PARAMETERS];
    for (unsigned i = 0; i < DRIVER_PARAMETERS; i++)
        types[i] = i < DRIVER_FIRST_GROUP ? pointer_type(job, ADDRESS_PRIVATE) : integer_type(job, 64);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, DRIVER_PARAMETERS, false);
    LLVMValueRef function = LLVMAddFunction(job->module, name, type);
    add_attribute(job, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    describe_memory_parameters(kernel, function);
    for (unsigned i = 0; i < DRIVER_FIRST_GROUP; i++) add_attribute(job, function, 1 + i, "noalias", 0);
    LLVMPositionBuilderAtEnd(job->builder, append_block(job, function, "entry"));
    return function;
}

// Scratch holds padding if a variable asks for more alignment than it has, then group memory, then item memory.
static void divide_scratch(struct driver *driver, LLVMValueRef scratch, struct kernel_code *code) {
    const struct simd_kernel *kernel = driver->kernel;
    struct job *job = kernel->job;
    size_t alignment =
        max_size(LOCAL_ALIGNMENT, max_size(kernel->group_memory.alignment, kernel->item_memory.alignment));
    size_t group_size = round_up(kernel->group_memory.size, alignment);
    code->scratch_size = alignment - LOCAL_ALIGNMENT + group_size;
    code->scratch_per_item = kernel->item_memory.size;
    if (alignment > LOCAL_ALIGNMENT) {
        LLVMValueRef address = LLVMBuildPtrToInt(job->builder, scratch, integer_type(job, 64), "");
        LLVMValueRef negated = LLVMBuildNeg(job->builder, address, "");
        scratch =
            build_byte_offset(job, scratch, LLVMBuildAnd(job->builder, negated, integer(job, 64, alignment - 1), ""));
    }
    driver->arguments[PARAMETER_GROUP_MEMORY] = scratch;
    driver->arguments[PARAMETER_ITEM_MEMORY] = build_field_address(job, scratch, group_size);
}

static LLVMValueRef add_uniforms(const struct simd_kernel *kernel) {
    LLVMTypeRef type = LLVMArrayType2(integer_type(kernel->job, 8), kernel->uniforms.size);
    LLVMValueRef uniforms = LLVMBuildAlloca(kernel->job->builder, type, "uniforms");
    LLVMSetAlignment(uniforms, max_size(kernel->uniforms.alignment, 1));
    return uniforms;
}

static void find_first_group(struct driver *driver, LLVMValueRef number) {
    struct job *job = driver->kernel->job;
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef count = driver->group_count[d] = read_info(
            job, driver->arguments[PARAMETER_INFO], offsetof(struct launch_info, group_count), sizeof(uint64_t), d);
        LLVMValueRef id = d < 2 ? LLVMBuildURem(job->builder, number, count, "") : number;
        LLVMBuildStore(job->builder, id, driver->group_id[d]);
        number = LLVMBuildUDiv(job->builder, number, count, "");
    }
}

// Counts like an odometer, and ends in `done`.
static void advance_group(struct driver *driver, LLVMBasicBlockRef done) {
    struct job *job = driver->kernel->job;
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef id = build_increment(job, read_variable(job, driver->group_id[d]));
        LLVMBuildStore(job->builder, id, driver->group_id[d]);
        if (d == 2) break;
        LLVMBasicBlockRef carry = next_block(job, "carry");
        LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntEQ, id, driver->group_count[d], ""), carry,
                        done);
        LLVMPositionBuilderAtEnd(job->builder, carry);
        LLVMBuildStore(job->builder, integer(job, 64, 0), driver->group_id[d]);
    }
    LLVMBuildBr(job->builder, done);
    LLVMPositionBuilderAtEnd(job->builder, done);
}

// `blocks` has the block that runs each region.
static void run_region(struct driver *driver, const struct region *region, const struct map *blocks,
                       LLVMBasicBlockRef done) {
    struct job *job = driver->kernel->job;
    LLVMValueRef *arguments = driver->arguments;
    const struct barrier *first = region->starts.items[0];
    LLVMPositionBuilderAtEnd(job->builder, map_get(blocks, region));
    arguments[PARAMETER_START] =
        region->starts.count == 1 ? integer(job, 32, first->number) : read_variable(job, driver->barrier);
    LLVMValueRef reached = build_call_to(job, map_get(&driver->sweeps, region), arguments, GROUP_PARAMETERS);
    LLVMBuildStore(job->builder, reached, driver->barrier);
    LLVMBuildMemCpy(job->builder, arguments[PARAMETER_UNIFORMS_IN], 1, arguments[PARAMETER_UNIFORMS_OUT], 1,
                    integer(job, 64, driver->kernel->uniforms.size));
    LLVMValueRef choice = LLVMBuildSwitch(job->builder, reached, done, region->exits.count);
    FOR_EACH_IN (struct barrier *, exit, region->exits)
        LLVMAddCase(choice, integer(job, 32, exit->number), map_get(blocks, exit->region));
}

static void run_group(struct driver *driver) {
    const struct simd_kernel *kernel = driver->kernel;
    struct job *job = kernel->job;
    LLVMTypeRef id_type = integer_type(job, kernel->lowered->facts->small_range ? 32 : 64);
    for (unsigned d = 0; d < 3; d++)
        driver->arguments[PARAMETER_GROUP_ID + d] =
            LLVMBuildTruncOrBitCast(job->builder, read_variable(job, driver->group_id[d]), id_type, "");

    struct map blocks = {job};
    FOR_EACH_IN (struct region *, region, kernel->regions) map_put(&blocks, region, next_block(job, "region"));
    LLVMBasicBlockRef done = next_block(job, "done");
    LLVMBuildStore(job->builder, integer(job, 32, NO_BARRIER), driver->barrier);
    LLVMBuildBr(job->builder, map_get(&blocks, kernel->regions.items[0]));
    FOR_EACH_IN (struct region *, region, kernel->regions) run_region(driver, region, &blocks, done);
    LLVMPositionBuilderAtEnd(job->builder, done);
}

static void run_range(struct driver *driver, LLVMValueRef first, LLVMValueRef end) {
    struct job *job = driver->kernel->job;
    LLVMBasicBlockRef work = next_block(job, "work"), finish = next_block(job, "finish");
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, first, end, ""), work, finish);
    LLVMPositionBuilderAtEnd(job->builder, work);
    find_first_group(driver, first);
    LLVMValueRef group = open_loop(job, first);
    run_group(driver);
    advance_group(driver, next_block(job, "advanced"));
    close_loop(job, group, end);
    LLVMBuildBr(job->builder, finish);
    LLVMPositionBuilderAtEnd(job->builder, finish);
    LLVMBuildRetVoid(job->builder);
}

void build_driver(struct simd_kernel *kernel, struct kernel_code *code) {
    struct job *job = kernel->job;
    struct driver driver = {kernel, .sweeps = {job}};
    struct item_array waits_at = {0};
    if (kernel->items_may_part) waits_at = reserve_item_array(kernel, sizeof(uint32_t), sizeof(uint32_t));
    FOR_EACH_IN (struct region *, region, kernel->regions)
        map_put(&driver.sweeps, region, build_sweep(kernel, region, waits_at));

    LLVMValueRef function = add_driver_function(kernel, code->entry);
    for (unsigned i = 0; i < DRIVER_FIRST_GROUP; i++) driver.arguments[i] = LLVMGetParam(function, i);
    divide_scratch(&driver, LLVMGetParam(function, PARAMETER_GROUP_MEMORY), code);
    driver.arguments[PARAMETER_UNIFORMS_IN] = add_uniforms(kernel);
    driver.arguments[PARAMETER_UNIFORMS_OUT] = add_uniforms(kernel);
    driver.barrier = add_variable(job, integer(job, 32, NO_BARRIER));
    for (unsigned d = 0; d < 3; d++) driver.group_id[d] = add_variable(job, integer(job, 64, 0));
    run_range(&driver, LLVMGetParam(function, DRIVER_FIRST_GROUP), LLVMGetParam(function, DRIVER_END_GROUP));
}
