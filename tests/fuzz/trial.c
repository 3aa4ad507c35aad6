// Chooses a trial's features, and writes the frames of its kernel and helpers.
#include "fuzz/grammar.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 4 };

const char *const memory_names[MEMORY_COUNT] = {"in0",         "in1",      "in2",     "out0",    "out1",
                                                "swept",       "counters", "results", "ignored", "structs_in",
                                                "structs_out", "picture",  "canvas"};

static const struct feature {
    const char *name;
    uint64_t fact;
    unsigned percent;
    uint64_t implies;
} features[] = {
    {"reals", REALS, 40},
    {"vectors", VECTORS, 30},
    {"arrays", ARRAYS, 22},
    {"structs", STRUCTS, 20},
    {"helpers", HELPERS, 30},
    {"recursion", RECURSION, 3, HELPERS},
    {"gotos", GOTOS, 35},
    {"atomics", ATOMICS, 15},
    {"barriers", BARRIERS, 22, GROUPS | CONVERGENT},
    {"offsets", OFFSETS, 25},
    {"dimensions", DIMENSIONS, 40},
    {"ragged", RAGGED, 4, GROUPS},
    {"images", IMAGES, 22},
    {"sub-groups", SUB_GROUPS, 13, GROUPS | CONVERGENT},
    {"non-uniform", NON_UNIFORM, 33, GROUPS},
    {"work-groups", WORK_GROUPS, 10, GROUPS | CONVERGENT},
    {"arbitrary", ARBITRARY, 20},
    {"aliases", ALIASES, 20},
    {.fact = GROUPS, 30},
    {.fact = PADDED, 55},
};

uint64_t find_feature(const char *name) {
    for (const struct feature *feature = features; feature->name; feature++)
        if (!strcmp(feature->name, name)) return feature->fact;
    return 0;
}

// A goto has no structure that would say which work-items are together.
static uint64_t random_features(const struct scope *scope, struct bias bias) {
    uint64_t facts = 0;
    for (const struct feature *feature = features; feature < features + COUNT_OF(features); feature++)
        if ((chance(scope, feature->percent) || feature->fact & bias.with) &&
            !((feature->fact | feature->implies) & bias.without))
            facts |= feature->fact | feature->implies;
    return facts & NON_UNIFORM ? facts & ~GOTOS : facts;
}

static void choose_types(const struct scope *scope) {
    static const unsigned record_lanes[] = {1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16};
    struct generator *generator = scope->generator;
    struct type *records = generator->records;
    for (unsigned i = 0; i < BUFFER_COUNT; i++) records[i] = (struct type){UINT, 1};
    for (unsigned i = 0; i < SWEPT; i++) {
        records[i].element = random_type(scope).element;
        records[i].lanes = record_lanes[below(scope, COUNT_OF(record_lanes))];
        generator->planar[i] = chance(scope, 20);
        if (i >= OUTPUT_0) generator->owners[i] = random_address(scope, true);
    }
    if (scope->facts & ALIASES) {
        records[INPUT_2] = records[OUTPUT_1];
        generator->owners[INPUT_2] = generator->owners[OUTPUT_1];
        generator->planar[INPUT_2] = generator->planar[OUTPUT_1] = false;
    }
    records[SWEPT] = records[INPUT_0];
    for (unsigned i = 0; i < BUFFER_COUNT; i++) generator->trial->lanes[i] = records[i].lanes;
    generator->types[A_UINT] = (struct type){UINT, 1};
    generator->types[AN_INT] = (struct type){INT, 1};
    generator->types[A_ULONG] = (struct type){ULONG, 1};
    generator->types[THE_SWEPT] = (struct type){records[SWEPT].element, 1};
    for (enum subject each = THE_ARRAYS; each <= THE_FORMULA; each++) generator->types[each] = random_type(scope);
}

// ---- Source ----

static const struct rule definitions[] = {
    {100, "#pragma OPENCL FP_CONTRACT OFF\n"
          "#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7\n"},
    {100,
     "#define MIX_FLOAT(v) MIX(v == v ? as_uint(v) : 1)\n"
     "#define MIX_DOUBLE(v) MIX(v == v ? as_ulong(v) : 1)\n",
     .needs = REALS},
    {100, "#define NOTE(v) trace = trace * 31 + (v)\n", .needs = NON_UNIFORM},
    {100, "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n", .needs = BARRIERS},
    {100, "#define JOIN(a, b) (a + b)\n", THE_SHARED, .needs = BARRIERS | REAL},
    {100, "#define JOIN(a, b) $narrow($wide(a) + $wide(b))\n", THE_SHARED, .needs = BARRIERS, .unless = REAL},
    {100, "#define LENGTH ($digit + $digit - 1)\n", .needs = ARRAYS},
    {10, "#undef LENGTH\n#define LENGTH ($power * 3)\n", THE_ARRAYS, .needs = ARRAYS, .unless = VECTOR},
    {100, "#define SHARED , shared\n#define SHARED_PARAMETER , local $type *shared\n", THE_SHARED,
     .needs = BARRIERS | HELPERS},
    {100, "#define SHARED\n#define SHARED_PARAMETER\n", .needs = CONVERGENT | HELPERS, .unless = BARRIERS},
    {50, "__attribute__((noinline)) ", .needs = ARBITRARY},
    {100, "uint second(uint a, uint b) { return b; }", .needs = ARBITRARY},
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

// What the kernel and each helper start with.
static const struct rule locals[] = {
    {100,
     "int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);"
     "int group = get_local_size(0) * get_local_size(1) * get_local_size(2);",
     .needs = GROUPS},
    {100, "local $type shared[256]; shared[l] = ($type)((char)(i * 37));", THE_SHARED, .needs = BARRIERS,
     .unless = IN_HELPER},
    {100, "local uint tally[64]; for (int k = l; k < 64; k += group) tally[k] = k * 0x9e3779b9;",
     .needs = BARRIERS | ATOMICS, .unless = IN_HELPER},
    {100, "local struct record pool[4]; for (int k = l; k < 4; k += group) pool[k] = structs_in[k % n];",
     .needs = BARRIERS | STRUCTS, .unless = IN_HELPER},
    {100, "SYNC;", .needs = BARRIERS, .unless = IN_HELPER},
    {100, "uint u = edge, lent = 0; $type common = ($type)((char)reach);", THE_COMMON},
    {100, "uint unset, blanks[4]; uint4 partly; partly.x = i; blanks[1] = 1;", .needs = ARBITRARY},
    {100,
     "$type p[LENGTH], q[LENGTH], *chosen = p;"
     "for (int k = 0; k < LENGTH; k++) p[k] = ($type)((char)($small + k)), q[k] = ($type)((char)k);",
     THE_ARRAYS, .needs = ARRAYS},
    {100, "struct record r = given;", .needs = STRUCTS, .unless = IN_HELPER},
    {100, "struct record s = structs_in[(uint)$small % n];", .needs = STRUCTS},
    {0},
};

static const struct rule digests[] = {
    {100, "MIX(u + lent);"},
    {100, "for (int k = 0; k < LENGTH; k++) { $type v0 = k & 1 ? q[k] : p[k]; $digest }", THE_ARRAYS, .needs = ARRAYS},
    {100, "{ $type v0 = shared[l]; $digest }", THE_SHARED, .needs = BARRIERS},
    {60, "if ($inside) structs_out[i] = i & 1 ? r : s;", .needs = STRUCTS, .unless = IN_HELPER},
    {0},
};

static bool has_buffer(const struct scope *scope, unsigned buffer) {
    return buffer < IGNORED || scope->facts & (buffer == IGNORED ? ARBITRARY : STRUCTS);
}

static void write_parameters(struct scope scope) {
    const struct type *records = scope.generator->records;
    emit(&scope, "#define SWEEP %u\n#define PARAMETERS ", records[SWEPT].lanes);
    const char *qualifier = chance(&scope, 30) && !(scope.facts & ALIASES) ? "restrict " : "";
    for (unsigned i = 0; i < BUFFER_COUNT; i++) {
        if (!has_buffer(&scope, i)) continue;
        emit(&scope, "global %s%s *%s%s, ", is_input(i) ? "const " : "",
             i >= STRUCTS_IN ? "struct record" : element_names[records[i].element], i == COUNTERS ? "" : qualifier,
             memory_names[i]);
    }
    if (scope.facts & STRUCTS) emit(&scope, "struct record given, ");
    if (scope.facts & IMAGES) write_image_parameters(scope);
    emit(&scope, "int n, int reach, int stop, uint edge\n#define ARGUMENTS ");
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        if (has_buffer(&scope, i)) emit(&scope, "%s, ", memory_names[i]);
    if (scope.facts & STRUCTS) emit(&scope, "given, ");
    if (scope.facts & IMAGES) emit(&scope, "picture, canvas, sampler, ");
    emit(&scope, "n, reach, stop, edge\n");
}

// Declares `i`, which numbers the work-items from 0 by rows or by columns.
static void write_ids(struct scope scope) {
    emit(&scope, "#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), "
                 "items = width * height * get_global_size(2), i = ");
    unsigned dimensions = scope.generator->trial->dimensions;
    emit(&scope, dimensions == 1 ? "x" : chance(&scope, 75) ? "y * width + x" : "x * height + y");
    emit(&scope, dimensions == 3 ? " + ID(2) * width * height\n" : "\n");
}

// Returns the scope that has them.
static struct scope write_variables(struct scope scope, unsigned count) {
    struct generator *generator = scope.generator;
    // The addresses of loads may read variables, so each has a value before any is loaded.
    for (unsigned i = 0; i < count; i++) {
        scope.type = generator->variables[i] = random_type(&scope);
        expand(scope, "$type");
        emit(&scope, " v%u = ", i);
        expand(scope, "$literal;");
    }
    scope.variable_count = count;
    for (scope.object = 0; scope.object < count; scope.object++)
        if (!chance(&scope, 25)) expand(scope, "$start");
    return scope;
}

static void write_statements(struct scope scope, int count) {
    for (scope.generator->statements_left = count; scope.generator->statements_left > 0;) expand(scope, "$statement");
}

// Code that keeps the work-group together may return divergently only near its end.
static void write_function_body(struct scope scope, unsigned variable_count, int count) {
    expand_each(scope, locals);
    scope = write_variables(scope, variable_count);
    scope.facts |= MAY_RETURN;
    if (scope.facts & CONVERGENT && !(scope.facts & DIVERGENT)) {
        write_statements(scope, count - 2);
        if (scope.facts & BARRIERS && scope.facts & ATOMICS && !(scope.facts & IN_HELPER))
            emit(&scope, "SYNC; for (int k = l; k < 64; k += group) MIX(tally[k]); SYNC;");
        count = 2;
    }
    scope.facts |= DIVERGENT;
    write_statements(scope, count);
    if (scope.facts & RECURSION)
        emit(&scope, "if (depth > 0) *borrowed += 3 * action(ARGUMENTS, trace, depth - 1, &u);");
    scope.object = 0; // the digests declare a `v0` of their own
    expand_each(scope, digests);
    for (scope.object = 0; scope.object < scope.variable_count; scope.object++) {
        scope.type = scope.generator->variables[scope.object];
        expand(scope, "$digest");
    }
    expand(scope, scope.exit);
    emit(&scope, "}");
}

// A helper may call those before it.
static const struct helper {
    uint64_t fact, needs, grants, lacks;
    const char *start, *exit;
} helpers[] = {
    {HAS_FORMULA, HELPERS, PURE | DIVERGENT, STRUCTS | BARRIERS | RECURSION,
     "$type formula(PARAMETERS, $type first, uint trace) {", "return trace & 4 ? first : RESULT(trace);"},
    {HAS_TURN, STRUCTS, PURE | DIVERGENT, BARRIERS | RECURSION,
     "struct record turn(PARAMETERS, struct record r, uint trace) {", "return trace & 4 ? r : s;"},
    {HAS_ACTION, HELPERS, LENT | DIVERGENT, STRUCTS | BARRIERS,
     "uint action(PARAMETERS, uint trace, int depth, uint *borrowed) {", "return trace;"},
    {HAS_PHASE, HELPERS | CONVERGENT, LENT, STRUCTS | RECURSION,
     "uint phase(PARAMETERS SHARED_PARAMETER, uint trace, uint *borrowed) {", "return trace;"},
};

// A recursive function may not reach a sub-group function, and has little stack.
static void write_helper(struct scope scope, const struct helper *helper) {
    scope.facts = (scope.facts & ~(helper->lacks | ARRAYS)) | helper->grants | IN_HELPER;
    if (scope.facts & RECURSION) scope.facts &= ~(NON_UNIFORM | HAS_FORMULA | HAS_TURN);
    scope.nesting = 2;
    scope.exit = helper->exit;
    scope.type = scope.generator->types[THE_FORMULA];
    if (helper->fact == HAS_FORMULA) expand(scope, "#define RESULT(v) ($type)((short)(v))\n");
    if (chance(&scope, 45)) emit(&scope, "__attribute__((noinline)) ");
    expand(scope, helper->start);
    emit(&scope, "IDS;");
    write_function_body(scope, 1 + below(&scope, 2), helper->fact == HAS_PHASE ? 5 : 2 + below(&scope, 3));
}

static void write_kernel(struct scope scope) {
    bool large = below(&scope, 300) == 0;
    int count = large ? 60 + below(&scope, 100) : 6 + below(&scope, 1 + below(&scope, 24));
    emit(&scope, "kernel void test(PARAMETERS");
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        if (has_buffer(&scope, i)) emit(&scope, ", int %s_start", memory_names[i]);
    emit(&scope, ") {");
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        if (has_buffer(&scope, i)) emit(&scope, "%s += %s_start;", memory_names[i], memory_names[i]);
    emit(&scope, "IDS; uint trace = 0;");
    if (!(scope.facts & CONVERGENT) && chance(&scope, 40)) {
        emit(&scope, "if (i >= n) return;");
        scope.facts &= ~PADDED;
    }
    scope.facts &= ~RECURSION;
    scope.exit = "results[i] = trace; return;";
    write_function_body(scope, large ? 12 : 2 + below(&scope, 3), count);
}

unsigned settings_of_seed(uint64_t seed) {
    return (seed % 3 == 2 ? FORCED_VARIANTS : 0) | (seed % 5 == 4 ? STREAMING : 0);
}

struct trial make_trial(uint64_t seed, struct bias bias) {
    struct trial trial = {seed, settings_of_seed(seed)};
    struct generator generator = {.trial = &trial, .random = seed};
    struct scope scope = {.generator = &generator, .nesting = MAX_NESTING};
    scope.facts = random_features(&scope, bias);
    trial.version = chance(&scope, 30) || scope.facts & (SUB_GROUPS | NON_UNIFORM | WORK_GROUPS | RAGGED) ? 300 : 120;
    trial.width = chance(&scope, 45) ? AUTOMATIC_WIDTH : 1u << below(&scope, 7);
    trial.reloaded = chance(&scope, 10);
    choose_types(&scope);
    choose_launches(&scope);

    expand_each(scope, definitions);
    expand_one(scope, index_types);
    expand_one(scope, ids);
    if (scope.facts & STRUCTS) write_structs(scope);
    if (scope.facts & IMAGES) write_image_definitions(scope);
    write_parameters(scope);
    write_ids(scope);
    for (const struct helper *helper = helpers; helper < helpers + COUNT_OF(helpers); helper++) {
        if (helper->needs & ~scope.facts || !chance(&scope, 60)) continue;
        write_helper(scope, helper);
        scope.facts |= helper->fact;
    }
    write_kernel(scope);
    return trial;
}

void free_trial(struct trial *trial) {
    text_free(&trial->source);
    free(trial->pieces);
}
