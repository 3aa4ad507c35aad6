// Chooses a trial's features and launches, and writes the frame of its kernel.
#include "fuzz/grammar.h"

enum { MAX_NESTING = 4 };

const char *const buffer_names[BUFFER_COUNT] = {"in0", "in1", "in2", "out0", "out1", "swept", "counters", "results"};

static unsigned random_features(const struct scope *scope, bool portable) {
    static const struct {
        unsigned facts, percent;
    } features[] = {
        {REALS, 40}, {VECTORS, 30}, {ARRAYS, 25}, {STRUCTS, 12},           {HELPER, 10},  {HELPER | RECURSION, 3},
        {GOTOS, 35}, {ATOMICS, 20}, {GROUPS, 40}, {GROUPS | BARRIERS, 30}, {OFFSETS, 25}, {PADDED, 55},
    };
    unsigned facts = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (chance(scope, features[i].percent)) facts |= features[i].facts;
    return portable ? facts & ~(REALS | RECURSION) : facts;
}

static void choose_types(const struct scope *scope) {
    static const unsigned record_lanes[] = {1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16};
    struct generator *generator = scope->generator;
    struct type *records = generator->trial->records;
    for (unsigned i = 0; i < SWEPT; i++) {
        records[i].element = random_type(scope).element;
        records[i].lanes = record_lanes[below(scope, COUNT_OF(record_lanes))];
        generator->planar[i] = chance(scope, 20);
        if (i >= OUTPUT_0) generator->owners[i] = random_address(scope, true);
    }
    records[SWEPT] = records[INPUT_0];
    records[COUNTERS] = records[RESULTS] = generator->types[A_UINT] = (struct type){UINT, 1};
    generator->types[AN_INT] = (struct type){INT, 1};
    generator->types[A_ULONG] = (struct type){ULONG, 1};
    generator->types[THE_SWEPT] = (struct type){records[SWEPT].element, 1};
    for (enum subject each = THE_ARRAYS; each <= THE_COMMON; each++) generator->types[each] = random_type(scope);
}

// ---- Launches ----

// At most 256 work-items, and often just around a vector's width.
static void choose_local_size(const struct scope *scope, size_t local[3]) {
    static const size_t lines[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 64, 65, 100, 128, 256};
    static const size_t planes[][2] = {{8, 8}, {8, 8},  {16, 16}, {4, 4},  {32, 2}, {1, 32}, {2, 16},
                                       {3, 5}, {17, 3}, {16, 4},  {64, 1}, {9, 7},  {1, 1}};
    static const size_t boxes[][3] = {{4, 4, 4}, {4, 4, 4},  {8, 4, 2}, {2, 2, 2},  {16, 2, 2},
                                      {3, 3, 3}, {1, 1, 16}, {1, 8, 4}, {33, 1, 2}, {5, 2, 3}};
    unsigned dimensions = scope->generator->trial->dimensions;
    const size_t *sizes = dimensions == 1   ? &lines[below(scope, COUNT_OF(lines))]
                          : dimensions == 2 ? planes[below(scope, COUNT_OF(planes))]
                                            : boxes[below(scope, COUNT_OF(boxes))];
    for (unsigned axis = 0; axis < 3; axis++) local[axis] = axis < dimensions ? sizes[axis] : 1;
}

static size_t random_offset(const struct scope *scope) {
    static const size_t limits[] = {64, 1024, 2 * GIB, 4 * GIB};
    size_t limit = limits[below(scope, COUNT_OF(limits))];
    return limit - below(scope, 64);
}

// Fewer than 7919 work-items: the prime by which an address permutes them.
static struct launch random_launch(const struct scope *scope) {
    unsigned dimensions = scope->generator->trial->dimensions;
    struct launch launch = {.global = {1, 1, 1}, .reach = below(scope, 10)};
    choose_local_size(scope, launch.local);
    for (unsigned axis = 0; axis < dimensions; axis++) {
        launch.global[axis] = launch.local[axis] * (1 + below(scope, axis ? 2 : launch.local[0] < 16 ? 12 : 4));
        if (scope->facts & OFFSETS && chance(scope, 80)) launch.offset[axis] = random_offset(scope);
    }
    if (!(scope->facts & GROUPS) && chance(scope, 50)) launch.local[0] = launch.local[1] = launch.local[2] = 0;
    launch.n = volume(launch.global);
    if (scope->facts & PADDED) launch.n -= below(scope, min_size(launch.n, 70));
    launch.edge = chance(scope, 65) ? UINT32_MAX : INT32_MAX;
    launch.edge -= below(scope, 40);
    return launch;
}

static void choose_launches(const struct scope *scope) {
    struct trial *trial = scope->generator->trial;
    trial->dimensions = chance(scope, 60) ? 1 : chance(scope, 70) ? 2 : 3;
    trial->launch_count = chance(scope, 2) ? MAX_LAUNCHES : 1;
    for (unsigned i = 0; i < trial->launch_count; i++) trial->launches[i] = random_launch(scope);
}

// ---- Source ----

static const struct rule definitions[] = {
    {100, "#pragma OPENCL FP_CONTRACT OFF\n"
          "#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7\n"},
    {100,
     "#define MIX_FLOAT(v) MIX(v == v ? as_uint(v) : 1)\n"
     "#define MIX_DOUBLE(v) MIX(v == v ? as_ulong(v) : 1)\n",
     .needs = REALS},
    {100, "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n", .needs = BARRIERS},
    {100, "#define JOIN(a, b) (a + b)\n", THE_SHARED, .needs = BARRIERS | REAL},
    {100, "#define JOIN(a, b) $narrow($wide(a) + $wide(b))\n", THE_SHARED, .needs = BARRIERS, .unless = REAL},
    {100, "#define LENGTH ($digit + $digit - 1)\n", .needs = ARRAYS},
    {10, "#undef LENGTH\n#define LENGTH ($power * 5)\n", .needs = ARRAYS},
    {100, "struct record { char tag; $type fields[3]; int count; };", THE_FIELDS, .needs = STRUCTS},
    {40, "__attribute__((noinline)) ", .needs = STRUCTS},
    {100, "struct record turn(struct record r, $type field) { r.fields[r.count & 1] = field; r.tag ^= 1; return r; }",
     THE_FIELDS, .needs = STRUCTS},
    {0},
};

static const struct rule index_types[] = {
    {4, "typedef int index;"}, {2, "typedef uint index;"}, {2, "typedef size_t index;"}, {0}};

static const struct rule ids[] = {
    {1, "#define ID(axis) get_global_id(axis)\n", .unless = OFFSETS},
    {1, "#define ID(axis) (get_global_id(axis) - get_global_offset(axis))\n", .needs = OFFSETS},
    {1, "#define ID(axis) ((uint)get_global_id(axis) - (uint)get_global_offset(axis))\n", .needs = OFFSETS},
    {0},
};

static const struct rule kernel_locals[] = {
    {100,
     "int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);"
     "int group = get_local_size(0) * get_local_size(1) * get_local_size(2);",
     .needs = GROUPS},
    {100, "local $type shared[256]; shared[l] = ($type)((char)(i * 37));", THE_SHARED, .needs = BARRIERS},
    {100, "local uint tally[64]; for (int k = l; k < 64; k += group) tally[k] = k * 0x9e3779b9;",
     .needs = BARRIERS | ATOMICS},
    {100, "SYNC;", .needs = BARRIERS},
    {100, "uint u = edge; $type common = ($type)((char)reach);", THE_COMMON},
    {100,
     "$type p[LENGTH], q[LENGTH], *chosen = p;"
     "for (int k = 0; k < LENGTH; k++) p[k] = ($type)((char)($small + k)), q[k] = ($type)((char)k);",
     THE_ARRAYS, .needs = ARRAYS},
    {100,
     "struct record r, s; r.tag = r.count = 0; r.fields[0] = r.fields[1] = r.fields[2] = 1; s = r; s.count = $small;",
     .needs = STRUCTS},
    {100, "uint lent = 0;", .needs = HELPER},
    {0},
};

static const struct rule kernel_digests[] = {
    {100, "MIX(u);"},
    {100, "MIX(lent);", .needs = HELPER},
    {100, "for (int k = 0; k < LENGTH; k++) { $type v0 = k & 1 ? q[k] : p[k]; $digest }", THE_ARRAYS, .needs = ARRAYS},
    {100, "{ $type v0 = s.fields[1]; $digest MIX(r.count + s.tag * 3ul); }", THE_FIELDS, .needs = STRUCTS},
    {100, "{ $type v0 = shared[l]; $digest }", THE_SHARED, .needs = BARRIERS},
    {0},
};

static void write_parameters(struct scope scope) {
    const struct trial *trial = scope.generator->trial;
    emit(&scope, "#define SWEEP %u\n#define PARAMETERS ", trial->records[SWEPT].lanes);
    const char *qualifier = chance(&scope, 30) ? "restrict " : "";
    for (unsigned i = 0; i < BUFFER_COUNT; i++) {
        scope.type = (struct type){trial->records[i].element, 1};
        expand(scope, i < OUTPUT_0 ? "global const $type *" : "global $type *");
        emit(&scope, "%s%s, ", i == COUNTERS ? "" : qualifier, buffer_names[i]);
    }
    emit(&scope, "int n, int reach, uint edge\n#define ARGUMENTS ");
    for (unsigned i = 0; i < BUFFER_COUNT; i++) emit(&scope, "%s, ", buffer_names[i]);
    emit(&scope, "n, reach, edge\n");
}

// Declares `i`, which numbers the work-items from 0 by rows or by columns.
static void write_ids(struct scope scope) {
    emit(&scope, "#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), "
                 "items = width * height * get_global_size(2), i = ");
    unsigned dimensions = scope.generator->trial->dimensions;
    emit(&scope, dimensions == 1 ? "x" : chance(&scope, 75) ? "y * width + x" : "x * height + y");
    emit(&scope, dimensions == 3 ? " + ID(2) * width * height\n" : "\n");
}

static void write_variables(struct scope scope, unsigned count) {
    static const struct rule starts[] = {
        {2, "$small", AN_INT},
        {1, "reach", AN_INT},
        {2, "$guard ? $element : $literal", AN_INPUT, .component = true},
        {0},
    };
    struct generator *generator = scope.generator;
    // The addresses of loads may read variables, so each has a value before any is loaded.
    for (unsigned i = 0; i < count; i++) {
        scope.type = generator->variables[i] = random_type(&scope);
        expand(scope, "$type");
        emit(&scope, " v%u = ", i);
        expand(scope, "$literal;");
    }
    generator->variable_count = count;
    for (unsigned i = 0; i < count; i++) {
        if (chance(&scope, 25)) continue;
        scope.type = generator->variables[i];
        emit(&scope, "v%u = ", i);
        write_converted(scope, starts);
        emit(&scope, ";");
    }
}

static void write_statements(struct scope scope, int count) {
    for (scope.generator->statements_left = count; scope.generator->statements_left > 0;) write_statement(scope);
}

static void write_variable_digests(struct scope scope) {
    for (scope.object = 0; scope.object < scope.generator->variable_count; scope.object++) {
        scope.type = scope.generator->variables[scope.object];
        write_digest(scope);
    }
}

static void write_helper(struct scope scope) {
    scope.facts &= ~(HELPER | ARRAYS | STRUCTS | GROUPS | BARRIERS);
    scope.facts |= IN_HELPER | DIVERGENT | MAY_RETURN;
    scope.nesting = 1;
    scope.type = scope.generator->types[THE_COMMON];
    if (chance(&scope, 50)) emit(&scope, "__attribute__((noinline)) ");
    expand(scope, "uint helper(PARAMETERS, uint trace, int depth, uint *borrowed) {"
                  "IDS; uint u = edge; $type common = $literal;");
    write_variables(scope, 2);
    write_statements(scope, 3);
    if (scope.facts & RECURSION)
        emit(&scope, "if (depth > 0) *borrowed += 3 * helper(ARGUMENTS, trace, depth - 1, &u);");
    write_variable_digests(scope);
    emit(&scope, "return trace + u; }");
}

static void write_kernel_start(struct scope *scope) {
    emit(scope, "kernel void test(PARAMETERS");
    for (unsigned i = 0; i < BUFFER_COUNT; i++) emit(scope, ", int %s_start", buffer_names[i]);
    emit(scope, ") {");
    for (unsigned i = 0; i < BUFFER_COUNT; i++) emit(scope, "%s += %s_start;", buffer_names[i], buffer_names[i]);
    emit(scope, "IDS; uint trace = 0;");
    if (!(scope->facts & BARRIERS) && chance(scope, 40)) {
        emit(scope, "if (i >= n) return;");
        scope->facts &= ~PADDED;
    }
    expand_each(*scope, kernel_locals);
}

// With barriers, most of the kernel keeps the work-group together, and only its end may return divergently.
static void write_kernel(struct scope scope) {
    bool large = below(&scope, 300) == 0;
    int count = large ? 60 + below(&scope, 140) : 6 + below(&scope, 1 + below(&scope, 24));
    write_kernel_start(&scope);
    write_variables(scope, large ? MAX_VARIABLES : 2 + below(&scope, 3));
    scope.facts |= MAY_RETURN;
    if (scope.facts & BARRIERS) {
        write_statements(scope, count - 2);
        if (scope.facts & ATOMICS) emit(&scope, "SYNC; for (int k = l; k < 64; k += group) MIX(tally[k]); SYNC;");
        count = 2;
    }
    scope.facts |= DIVERGENT;
    write_statements(scope, count);
    write_variable_digests(scope);
    expand_each(scope, kernel_digests);
    emit(&scope, "results[i] = trace; }");
}

struct trial make_trial(uint64_t seed, bool portable) {
    struct trial trial = {.seed = seed};
    struct generator generator = {.trial = &trial, .random = seed};
    struct scope scope = {.generator = &generator, .nesting = MAX_NESTING};
    scope.facts = random_features(&scope, portable);
    choose_types(&scope);
    choose_launches(&scope);
    expand_each(scope, definitions);
    expand_one(scope, index_types);
    expand_one(scope, ids);
    write_parameters(scope);
    write_ids(scope);
    if (scope.facts & HELPER) write_helper(scope);
    write_kernel(scope);
    return trial;
}
