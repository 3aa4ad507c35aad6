// Tokens and the tree. Expressions get their types only as they are evaluated.
#pragma once

#include "fuzz/reference/reference.h"

#include <string.h>

// ---- arena.c ----

_Noreturn void give_up(const char *format, ...) PRINTF_LIKE(1);

// All memory comes from one stack. Releasing an allocation releases every later one too, and null releases them all.
void *allocate(size_t size);
void release(void *allocation);

#define NEW(type, ...)                                                                                                 \
    ({                                                                                                                 \
        type made = {__VA_ARGS__};                                                                                     \
        (type *)memcpy(allocate(sizeof made), &made, sizeof made);                                                     \
    })

// ---- tokens.c ----

// Expands the macros. The last token is empty.
const char *const *read_tokens(const char *source);

// ---- types.c ----

// The type that a name such as `uint4` starts with, or null. Sets `rest` to what follows it.
const struct data_type *read_number_type(const char *name, const char **rest);
const struct data_type *pointer_to(const struct data_type *target);

// ---- parse.c ----

// The comments name the operands.
enum node_kind {
    CONSTANT,
    VARIABLE,
    OPERATOR,     // one or two
    ASSIGNMENT,   // place, value; with an operation if it is compound
    POSTFIX,      // place, step
    LOGICAL_AND,  // left, right
    LOGICAL_OR,   // left, right
    CONDITIONAL,  // condition, if true, if false
    COMMA,        // left, right
    CAST,         // value
    VECTOR_PARTS, // list
    MEMBER,       // struct or vector
    DEREFERENCE,  // pointer
    ADDRESS,      // place
    CALL,         // list
    BUILT_IN,     // list

    BLOCK,       // list
    DECLARATION, // variable, perhaps a value
    IF,          // condition, statement, perhaps another
    LOOP,        // perhaps a condition, statement, perhaps a step
    DO_LOOP,     // condition, statement
    SWITCH,      // value, block, list of cases
    CASE,        // a value, unless it is the default
    LABEL,
    GOTO,
    BREAK,
    CONTINUE,
    RETURN, // perhaps a value
};

struct node {
    enum node_kind kind;
    const struct node *operands[3];
    const struct node *next; // in a list
    const char *name;
    const struct data_type *type;
    enum operation operation;
    const struct function *callee;
    char *constant;
    size_t offset;                   // of a variable in its frame
    bool is_local;                   // the variable is in local memory
    unsigned first_label, end_label; // the labels within a statement, in the order of the source
    const struct node *target;       // the label of a goto or a case
};
