// What the mangled name of an overloaded function says.
#pragma once

#include "base/common.h"

enum { MAX_PARAMETERS = 6, MAX_NAME = 64, MAX_KEY = MAX_NAME + 5 * MAX_PARAMETERS };

// The values are Itanium's letters, where it has one.
enum scalar {
    SCALAR_NONE,
    SCALAR_CHAR = 'c',
    SCALAR_UCHAR = 'h',
    SCALAR_SHORT = 's',
    SCALAR_USHORT = 't',
    SCALAR_INT = 'i',
    SCALAR_UINT = 'j',
    SCALAR_LONG = 'l',
    SCALAR_ULONG = 'm',
    SCALAR_HALF = 'H',
    SCALAR_FLOAT = 'f',
    SCALAR_DOUBLE = 'd',
    SCALAR_NAMED = 'N', // an enumeration, or an opaque type such as event_t
};

// Address spaces and qualifiers are left out: the function's LLVM type has what matters of them.
struct parameter {
    enum scalar scalar;
    unsigned width;  // 1 for a scalar
    bool is_pointer; // to the type above
};

struct signature {
    char name[MAX_NAME];
    struct parameter parameters[MAX_PARAMETERS];
    unsigned count;
};

// Fails for a symbol that is not mangled, or whose parameters no built-in could have.
bool signature_parse(const char *symbol, struct signature *signature);

// Writes the name under which the library stores a function, such as "dot.f4.f4" or "frexp.d.pi".
void signature_key(const struct signature *signature, char key[MAX_KEY]);

// Whether the parameters fit a pattern with one letter for each:
//   i  an integer scalar     p  a pointer                        x  a number or a vector of numbers
//   I  integers, any width   =  the previous one's type or pointee, as a value
//   F  reals, any width      N  a named type
bool signature_fits(const struct signature *signature, const char *pattern);

// Advances the cursor past `prefix` if that is what comes next.
bool take(const char **cursor, const char *prefix);

// Advances past a vector width and returns it, or returns 1.
unsigned take_width(const char **cursor);

bool scalar_is_signed(enum scalar scalar);
bool scalar_is_integer(enum scalar scalar);
bool scalar_is_real(enum scalar scalar);
