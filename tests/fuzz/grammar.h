// Kernels grow from tables of weighted rules. A rule's text is OpenCL C in which each `$word` is filled in: by a rule
// of another table, or by a function. grammar.c lists the words.
#pragma once

#include "fuzz/trial.h"

struct type {
    enum element element;
    unsigned lanes;
};

// What may be true at a place in the kernel.
enum fact {
    // Of the whole kernel. Each kernel has only some features, so that those that it has meet often.
    REALS = 1ull << 0,
    VECTORS = 1ull << 1,
    ARRAYS = 1ull << 2,
    STRUCTS = 1ull << 3,
    HELPERS = 1ull << 4,
    RECURSION = 1ull << 5,
    GOTOS = 1ull << 6,
    ATOMICS = 1ull << 7,
    GROUPS = 1ull << 8, // the launches give a local size, so results may depend on it
    BARRIERS = 1ull << 9,
    OFFSETS = 1ull << 10,
    PADDED = 1ull << 11,     // work-items with i >= n run
    DIMENSIONS = 1ull << 12, // the range has two or three
    RAGGED = 1ull << 13,     // the local size does not divide the global size
    IMAGES = 1ull << 14,
    SUB_GROUPS = 1ull << 15,  // the functions that need a whole sub-group
    NON_UNIFORM = 1ull << 16, // the functions that do not
    WORK_GROUPS = 1ull << 17,
    ARBITRARY = 1ull << 18,  // values that may be anything
    ALIASES = 1ull << 19,    // some launches pass OUTPUT_1 for INPUT_2
    CONVERGENT = 1ull << 20, // most of the kernel keeps the work-group together

    // The helpers that may be called.
    HAS_ACTION = 1ull << 21,  // which may store, and recurse
    HAS_FORMULA = 1ull << 22, // which only returns a value
    HAS_TURN = 1ull << 23,    // which takes and returns a struct
    HAS_PHASE = 1ull << 24,   // which the whole work-group calls

    // Of control flow. Work-items that diverge may not jump out to code that needs them together.
    DIVERGENT = 1ull << 25,
    IN_LOOP = 1ull << 26,
    HAS_LABEL = 1ull << 27,
    MAY_RETURN = 1ull << 28,
    IN_HELPER = 1ull << 29,
    LENT = 1ull << 30, // the function has a pointer to a variable of its caller
    PURE = 1ull << 31, // the function changes no memory but its own
    ROOM = 1ull << 32, // for nested statements

    // Of the expression being written.
    UNIFORM = 1ull << 33, // unless DIVERGENT, it must be the same throughout the work-group
    DEEP = 1ull << 34,    // it may have operands
    REAL = 1ull << 35,
    SIGNED = 1ull << 36,
    VECTOR = 1ull << 37,
    TRIPLE = 1ull << 38,
    PLANAR = 1ull << 39, // the buffer keeps each component of its records in an array of its own
    OWNED = 1ull << 40,  // a work-item touches only one record of the buffer
};

// What a rule is about. That sets the type of its `$value`s and, for variables, fields and buffers, the meaning of
// `$it`.
enum subject {
    SAME_SUBJECT,
    ANY_TYPE,
    A_WORD, // a scalar of 32 or 64 bits
    A_VARIABLE,
    A_FIELD,
    AN_INPUT,
    AN_OUTPUT,
    AN_INT,
    A_UINT,
    A_ULONG,
    THE_ARRAYS,
    THE_SHARED,
    THE_COMMON,
    THE_FORMULA,
    THE_SWEPT,
    THE_PICTURE,
    THE_CANVAS,
    SUBJECT_COUNT
};

// A table ends with a rule of weight 0, and must have a rule that applies wherever it is used.
struct rule {
    unsigned weight;
    const char *text;
    enum subject subject;
    uint64_t needs, unless, grants; // facts
    bool component;                 // the type is that of one component of the subject
};

// A record's index, which is below n where the guard holds.
struct address {
    const char *guard, *index;
    bool exclusive; // no two work-items have the same
};

// A scalar or vector within `struct record`.
struct leaf {
    char path[64];
    struct type type;
};

enum { MAX_VARIABLES = 20, MAX_LEAVES = 12 };

struct generator {
    struct trial *trial;
    uint64_t random;
    struct type types[SUBJECT_COUNT], variables[MAX_VARIABLES];
    struct type records[BUFFER_COUNT];
    struct leaf leaves[MAX_LEAVES];
    unsigned leaf_count;
    const struct address *owners[BUFFER_COUNT]; // a work-item touches only this record of the buffer
    bool planar[BUFFER_COUNT];
    int statements_left;
    unsigned next_id, indent, parentheses;
};

// A rule works on its own copy, so what it sets holds for its text alone.
struct scope {
    struct generator *generator;
    uint64_t facts;
    int depth, nesting; // the levels of operands and of blocks that may still follow
    struct type type;
    unsigned id, label, counters[2], variable_count;
    const char *exit; // the statements that leave the function
    enum subject subject;
    unsigned object; // which variable, leaf or buffer
    const struct address *address;
};

// ---- grammar.c ----

unsigned below(const struct scope *scope, unsigned limit);
bool chance(const struct scope *scope, unsigned percent);

// Appends to the source, breaking and indenting lines at braces and semicolons.
void emit(const struct scope *scope, const char *format, ...) PRINTF_LIKE(2);
void expand(struct scope scope, const char *text);

// Returns the text of a rule that applies, and changes the scope as that rule says.
const char *choose_rule(struct scope *scope, const struct rule *rules);
void expand_one(struct scope scope, const struct rule *rules);

// Expands every rule that applies, in order. Weights are percentages here.
void expand_each(struct scope scope, const struct rule *rules);

// ---- types.c ----

struct type random_type(const struct scope *scope);
uint64_t facts_of_type(struct type type);
void write_type(struct scope scope), write_lanes(struct scope scope), write_literal(struct scope scope);
void write_wide(struct scope scope), write_narrow(struct scope scope), write_lane(struct scope scope);

// Writes a rule of the table, which has a type of its own, converted to the scope's type.
void write_converted(struct scope scope, const struct rule *rules);

// Defines `struct part` and `struct record`, which holds some parts.
void write_structs(struct scope scope);

// ---- expressions.c ----

extern const struct rule conditions[], smalls[], trip_counts[], places[], divisors[], values[], slots[], structs[];
const struct address *random_address(const struct scope *scope, bool exclusive);
void write_value(struct scope scope), write_read(struct scope scope), write_components(struct scope scope);
void write_element(struct scope scope), write_name(struct scope scope);

// ---- statements.c ----

extern const struct rule statements[], controls[], jumps[], atomics[], counter_arrays[], struct_statements[];
extern const struct rule arbitraries[], arbitrary_uses[];
void write_statement(struct scope scope), write_block(struct scope scope), write_body(struct scope scope);
void write_skippable(struct scope scope), write_assignment(struct scope scope), write_digest(struct scope scope);
void write_sealed(struct scope scope), write_start(struct scope scope);

// ---- groups.c ----

extern const struct rule collectives[], exchanges[], exchange_statements[], polls[], tallies[];
extern const struct rule sub_group_values[], sub_group_statements[], work_group_values[], work_group_statements[];
extern const struct rule spreads[], addends[], loop_exits[];

// ---- images.c ----

extern const struct rule image_reads[], coordinates[];
unsigned random_sampler(const struct scope *scope, bool normalised);
void write_image_parameters(struct scope scope);

// Also chooses the images.
void write_image_definitions(struct scope scope);

// ---- launches.c ----

void choose_launches(const struct scope *scope);
