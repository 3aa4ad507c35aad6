// Kernels grow from tables of weighted rules. A rule's text is OpenCL C in which each `$word` is filled in: by a rule
// of another table, or by a function. grammar.c lists the words.
#pragma once

#include "fuzz/trial.h"

// What may be true at a place in the kernel.
enum fact {
    // Of the whole kernel. Each kernel has only some features, so that those that it has meet often.
    REALS = 1 << 0,
    VECTORS = 1 << 1,
    ARRAYS = 1 << 2,
    STRUCTS = 1 << 3,
    HELPER = 1 << 4,
    RECURSION = 1 << 5,
    GOTOS = 1 << 6,
    ATOMICS = 1 << 7,
    GROUPS = 1 << 8, // the launches give a local size, so results may depend on it
    BARRIERS = 1 << 9,
    OFFSETS = 1 << 10,
    PADDED = 1 << 11, // work-items with i >= n run

    // Of control flow. Work-items that diverge may not jump out to code that has barriers.
    DIVERGENT = 1 << 12,
    IN_LOOP = 1 << 13,
    HAS_LABEL = 1 << 14,
    MAY_RETURN = 1 << 15,
    IN_HELPER = 1 << 16,
    ROOM = 1 << 17, // for nested statements

    // Of the expression being written.
    UNIFORM = 1 << 18, // unless DIVERGENT, it must be the same throughout the work-group
    DEEP = 1 << 19,    // it may have operands
    REAL = 1 << 20,
    SIGNED = 1 << 21,
    VECTOR = 1 << 22,
    TRIPLE = 1 << 23,
    PLANAR = 1 << 24, // the buffer keeps each component of its records in an array of its own
};

// What a rule is about. That sets the type of its `$value`s and, for variables and buffers, the meaning of `$it`.
enum subject {
    SAME_SUBJECT,
    ANY_TYPE,
    A_VARIABLE,
    AN_INPUT,
    AN_OUTPUT,
    AN_INT,
    A_UINT,
    A_ULONG,
    THE_ARRAYS,
    THE_FIELDS,
    THE_SHARED,
    THE_COMMON,
    THE_SWEPT,
    SUBJECT_COUNT
};

// A table ends with a rule of weight 0, and must have a rule that applies wherever it is used.
struct rule {
    unsigned weight;
    const char *text;
    enum subject subject;
    unsigned needs, unless, grants; // facts
    bool component;                 // the type is that of one component of the subject
};

// A record's index, which is below n where the guard holds.
struct address {
    const char *guard, *index;
    bool exclusive; // no two work-items have the same
};

enum { MAX_VARIABLES = 12 };

struct generator {
    struct trial *trial;
    uint64_t random;
    struct type types[SUBJECT_COUNT], variables[MAX_VARIABLES];
    unsigned variable_count;
    const struct address *owners[BUFFER_COUNT]; // a work-item touches only this record of an output
    bool planar[BUFFER_COUNT];
    int statements_left;
    unsigned next_id, indent, parentheses;
};

// A rule works on its own copy, so what it sets holds for its text alone.
struct scope {
    struct generator *generator;
    unsigned facts;
    int depth, nesting; // the levels of operands and of blocks that may still follow
    struct type type;
    unsigned id, label, counters[2];
    enum subject subject;
    unsigned object; // which variable or buffer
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
unsigned facts_of_type(struct type type);
void write_type(struct scope scope), write_lanes(struct scope scope), write_literal(struct scope scope);
void write_wide(struct scope scope), write_narrow(struct scope scope), write_lane(struct scope scope);

// Writes a rule of the table, which has a type of its own, converted to the scope's type.
void write_converted(struct scope scope, const struct rule *rules);

// ---- expressions.c ----

extern const struct rule conditions[], smalls[], trip_counts[], places[], divisors[];
const struct address *random_address(const struct scope *scope, bool exclusive);
void write_value(struct scope scope), write_read(struct scope scope), write_components(struct scope scope);
void write_element(struct scope scope), write_name(struct scope scope);

// ---- statements.c ----

extern const struct rule statements[], controls[], jumps[], exits[], collectives[], atomics[], counter_arrays[];
void write_statement(struct scope scope), write_block(struct scope scope), write_body(struct scope scope);
void write_skippable(struct scope scope), write_assignment(struct scope scope), write_digest(struct scope scope);
