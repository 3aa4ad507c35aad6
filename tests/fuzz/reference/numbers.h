// The arithmetic of OpenCL C's scalars, done by the host.
#pragma once

#include "base/common.h"

// In the order of C's conversion ranks. Each unsigned integer follows its signed one.
enum element { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE, ELEMENT_COUNT };

extern const char *const element_names[ELEMENT_COUNT];

static inline size_t element_size(enum element element) {
    return element == FLOAT ? 4 : element == DOUBLE ? 8 : (size_t)1 << element / 2;
}

static inline bool is_real(enum element element) { return element >= FLOAT; }
static inline bool is_signed(enum element element) { return element < FLOAT && element % 2 == 0; }

// An integer is extended to 64 bits as its type says. A float is held as the double of the same value.
union number {
    uint64_t bits;
    int64_t integer;
    double real;
};

// What stands for each byte of a value that may be anything.
enum { ARBITRARY_BYTE = 0xa5 };

union number load_number(const void *address, enum element element);
void store_number(void *address, enum element element, union number number);
union number arbitrary_number(enum element element);
union number least_number(enum element element), greatest_number(enum element element);

enum rounding { DEFAULT_ROUNDING, TO_NEAREST, TO_ZERO, UPWARD, DOWNWARD };

struct conversion {
    bool saturates;
    enum rounding rounding;
};

union number convert_number(union number number, enum element from, enum element to, struct conversion conversion);

// clang-format off
enum operation {
    NO_OPERATION,
    // These give 0 or 1.
    LESS, GREATER, LESS_EQUAL, GREATER_EQUAL, EQUAL, NOT_EQUAL, IS_FINITE,
    // The other operators.
    ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT, NEGATE, COMPLEMENT,
    // Functions of integers, and the first three of reals too.
    MIN, MAX, CLAMP, ABS, ABS_DIFF, ADD_SAT, SUB_SAT, RHADD, MUL_HI, ROTATE, POPCOUNT, CLZ,
    // Functions of reals. Those from SIN on are only as exact as the host's.
    FMA, SQRT, FABS, FLOOR, RINT, ROUND, FMIN, FMAX, FMOD, SIN, EXP, LOG, POW,
    OPERATION_COUNT
};
// clang-format on

static inline bool is_test(enum operation operation) { return operation <= IS_FINITE; }

// The binary operator or the function of that name, or NO_OPERATION.
enum operation find_operation(const char *name);

// The operands all have the given type, and so has the result unless the operation is a test. Integers wrap.
union number compute(enum operation operation, enum element element, const union number operands[3]);
