// Computes a function's name and parameter types from its symbol, for the part of the Itanium C++ ABI's mangling
// (section 5.1) that OpenCL's built-ins use.
#include "compiler/lower/builtins/signature.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SUBSTITUTIONS = 32, MAX_DEPTH = 4 };

struct parser {
    const char *cursor;
    struct parameter substitutions[MAX_SUBSTITUTIONS];
    unsigned substitution_count;
};

bool scalar_is_signed(enum scalar scalar) { return scalar && strchr("csil", (int)scalar); }
bool scalar_is_integer(enum scalar scalar) { return scalar && strchr("chstijlm", (int)scalar); }
bool scalar_is_real(enum scalar scalar) { return scalar && strchr("Hfd", (int)scalar); }

bool take(const char **cursor, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0) return false;
    *cursor += length;
    return true;
}

unsigned take_width(const char **cursor) {
    if (take(cursor, "16")) return 16;
    return **cursor && strchr("2348", **cursor) ? (unsigned)(*(*cursor)++ - '0') : 1;
}

static bool parse_name(struct parser *parser, char name[MAX_NAME]) {
    if (!isdigit((unsigned char)*parser->cursor)) return false;
    char *start;
    size_t length = strtoul(parser->cursor, &start, 10);
    if (length >= MAX_NAME || strnlen(start, length) < length) return false;
    memcpy(name, start, length);
    name[length] = 0;
    parser->cursor = start + length;
    return true;
}

static bool parse_scalar(struct parser *parser, struct parameter *type) {
    enum scalar letter = (enum scalar) * parser->cursor;
    if (take(&parser->cursor, "Dh")) {
        type->scalar = SCALAR_HALF;
        return true;
    }
    if (!scalar_is_integer(letter) && letter != SCALAR_FLOAT && letter != SCALAR_DOUBLE) return false;
    type->scalar = letter;
    parser->cursor++;
    return true;
}

// S_ is the first type that could be substituted, S0_ the second, and so on in base 36.
static bool parse_substitution(struct parser *parser, struct parameter *type) {
    size_t index = 0;
    if (isalnum((unsigned char)*parser->cursor)) {
        char *end;
        index = strtoul(parser->cursor, &end, 36) + 1;
        parser->cursor = end;
    }
    if (!take(&parser->cursor, "_") || index >= parser->substitution_count) return false;
    *type = parser->substitutions[index];
    return true;
}

// Skips an address space, `volatile` and `const`, and returns whether there were any.
static bool skip_qualifiers(struct parser *parser) {
    const char *start = parser->cursor;
    char name[MAX_NAME];
    if (take(&parser->cursor, "U") && (!parse_name(parser, name) || strcmp(name, "_Atomic") == 0))
        parser->cursor = start;
    take(&parser->cursor, "V");
    take(&parser->cursor, "K");
    return parser->cursor != start;
}

static bool parse_type(struct parser *parser, struct parameter *type, unsigned depth);

// The types that a later parameter can refer back to.
static bool parse_compound(struct parser *parser, struct parameter *type, unsigned depth) {
    if (take(&parser->cursor, "P")) {
        if (!parse_type(parser, type, depth + 1) || type->is_pointer) return false;
        type->is_pointer = true;
        return true;
    }
    if (take(&parser->cursor, "Dv")) {
        type->width = take_width(&parser->cursor);
        return type->width > 1 && take(&parser->cursor, "_") && parse_scalar(parser, type);
    }
    if (skip_qualifiers(parser) || take(&parser->cursor, "U7_Atomic")) return parse_type(parser, type, depth + 1);
    char name[MAX_NAME];
    type->scalar = SCALAR_NAMED;
    return parse_name(parser, name);
}

static bool parse_type(struct parser *parser, struct parameter *type, unsigned depth) {
    *type = (struct parameter){.width = 1};
    if (parse_scalar(parser, type)) return true;
    if (take(&parser->cursor, "S")) return parse_substitution(parser, type);
    if (depth == MAX_DEPTH || !parse_compound(parser, type, depth)) return false;
    if (parser->substitution_count == MAX_SUBSTITUTIONS) return false;
    parser->substitutions[parser->substitution_count++] = *type;
    return true;
}

bool signature_parse(const char *symbol, struct signature *signature) {
    struct parser parser = {.cursor = symbol};
    signature->count = 0;
    if (!take(&parser.cursor, "_Z") || !parse_name(&parser, signature->name)) return false;
    if (strcmp(parser.cursor, "v") == 0) return true;
    do {
        if (signature->count == MAX_PARAMETERS) return false;
        if (!parse_type(&parser, &signature->parameters[signature->count++], 0)) return false;
    } while (*parser.cursor);
    return true;
}

void signature_key(const struct signature *signature, char key[MAX_KEY]) {
    int length = snprintf(key, MAX_KEY, "%s", signature->name);
    for (unsigned i = 0; i < signature->count; i++) {
        const struct parameter *type = &signature->parameters[i];
        length += snprintf(key + length, MAX_KEY - length, ".%s%c", type->is_pointer ? "p" : "", type->scalar);
        if (type->width > 1) length += snprintf(key + length, MAX_KEY - length, "%u", type->width);
    }
}

static bool parameter_fits(const struct signature *signature, unsigned index, char letter) {
    const struct parameter *type = &signature->parameters[index];
    if (type->is_pointer) return letter == 'p';
    switch (letter) {
    case 'i': return scalar_is_integer(type->scalar) && type->width == 1;
    case 'I': return scalar_is_integer(type->scalar);
    case 'F': return scalar_is_real(type->scalar);
    case 'x': return type->scalar != SCALAR_NAMED;
    case 'N': return type->scalar == SCALAR_NAMED;
    case '=': return index > 0 && type->scalar == type[-1].scalar && type->width == type[-1].width;
    default: return false;
    }
}

bool signature_fits(const struct signature *signature, const char *pattern) {
    if (strlen(pattern) != signature->count) return false;
    for (unsigned i = 0; i < signature->count; i++)
        if (!parameter_fits(signature, i, pattern[i])) return false;
    return true;
}
