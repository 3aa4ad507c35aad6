// Types, literals, conversions and structs.
#include "fuzz/grammar.h"
#include "support/random.h"

#include <inttypes.h>
#include <stdio.h>

struct type random_type(const struct scope *scope) {
    static const enum element integers[] = {CHAR, UCHAR, SHORT, USHORT, INT, INT, INT, UINT, UINT, UINT, LONG, ULONG};
    static const unsigned lanes[] = {2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 8, 16};
    struct type type = {integers[below(scope, COUNT_OF(integers))], 1};
    if (scope->facts & REALS && chance(scope, 50)) type.element = chance(scope, 70) ? FLOAT : DOUBLE;
    if (scope->facts & VECTORS && chance(scope, 40)) type.lanes = lanes[below(scope, COUNT_OF(lanes))];
    return type;
}

uint64_t facts_of_type(struct type type) {
    uint64_t kind = is_real(type.element) ? REAL : is_signed(type.element) ? SIGNED : 0;
    return kind | (type.lanes > 1 ? VECTOR : 0) | (type.lanes == 3 ? TRIPLE : 0);
}

void write_lanes(struct scope scope) { emit(&scope, "%u", scope.type.lanes); }
void write_lane(struct scope scope) { emit(&scope, "%x", below(&scope, scope.type.lanes)); }

void write_type(struct scope scope) {
    emit(&scope, "%s", element_names[scope.type.element]);
    if (scope.type.lanes > 1) write_lanes(scope);
}

// A cast to the scope's type from what write_wide casts to.
void write_narrow(struct scope scope) { expand(scope, scope.type.lanes > 1 ? "as_$type" : "($type)"); }

// A cast to a type whose arithmetic wraps. Small scalars would be promoted to int, which must not overflow.
void write_wide(struct scope scope) {
    scope.type.element |= 1;
    if (scope.type.lanes == 1 && scope.type.element < UINT) scope.type.element = UINT;
    write_narrow(scope);
}

static uint64_t random_integer(const struct scope *scope) {
    uint64_t sign_bit = (uint64_t)1 << (8 * element_size(scope->type.element) - 1);
    switch (below(scope, 8)) {
    case 0: return sign_bit - below(scope, 2);
    case 1: return -(uint64_t)below(scope, 4);
    case 2:
    case 3: return random_bits(&scope->generator->random) & (2 * sign_bit - 1);
    default: return below(scope, 20);
    }
}

void write_literal(struct scope scope) {
    static const char *const specials[] = {"0.0f", "-0.0f", "1e-40f", "3e38f", "INFINITY", "NAN"};
    expand(scope, "(($type)(");
    if (scope.type.element < FLOAT)
        emit(&scope, "(%s)%" PRIu64 "ul", element_names[scope.type.element], random_integer(&scope));
    else if (chance(&scope, 5))
        emit(&scope, "%s", specials[below(&scope, COUNT_OF(specials))]);
    else
        emit(&scope, "%.2ff", below(&scope, 1000) / 100.0 - 4);
    emit(&scope, "))");
}

// A real becomes an integer only with saturation, which also turns every NaN into 0.
static void write_conversion(struct scope to, enum element from) {
    static const char *const roundings[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    if (from == to.type.element) return;
    bool saturates = to.type.element < FLOAT && (from >= FLOAT || chance(&to, 8));
    bool rounds = (from >= FLOAT || to.type.element >= FLOAT) && chance(&to, 10);
    expand(to, saturates || rounds || to.type.lanes > 1 ? "convert_$type" : "($type)");
    emit(&to, "%s%s", saturates ? "_sat" : "", rounds ? roundings[below(&to, COUNT_OF(roundings))] : "");
}

void write_converted(struct scope scope, const struct rule *rules) {
    struct scope from = scope;
    const char *text = choose_rule(&from, rules);
    if (from.type.lanes == 1) scope.type.lanes = 1; // the cast around every value spreads it
    write_conversion(scope, from.type.element);
    emit(&scope, "((");
    expand(from, text);
    emit(&scope, ")");
    if (from.type.lanes != scope.type.lanes || (from.type.lanes > 1 && chance(&scope, 30))) {
        emit(&scope, ".s");
        for (unsigned i = 0; i < scope.type.lanes; i++) write_lane(from);
    }
    emit(&scope, ")");
}

// ---- Structs ----

static void write_fields(struct scope scope, const char *prefix, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        do scope.type = random_type(&scope);
        while (scope.type.lanes > 4);
        struct leaf *leaf = &scope.generator->leaves[scope.generator->leaf_count++];
        unsigned length = chance(&scope, 30) ? 2 + below(&scope, 2) : 0;
        leaf->type = scope.type;
        snprintf(leaf->path, sizeof leaf->path, length ? "%s%u[$slot %% %u]" : "%s%u", prefix, i, length);
        write_type(scope);
        emit(&scope, length ? " %s%u[%u];" : " %s%u;", prefix, i, length);
    }
}

static void prefix_path(struct leaf *leaf, const char *prefix) {
    struct leaf old = *leaf;
    snprintf(leaf->path, sizeof leaf->path, "%s%.32s", prefix, old.path);
}

void write_structs(struct scope scope) {
    struct generator *generator = scope.generator;
    unsigned count = 1 + below(&scope, 3);
    emit(&scope, "struct part {");
    write_fields(scope, "f", count);
    for (unsigned i = 0; i < count; i++) {
        struct leaf *other = &generator->leaves[generator->leaf_count++];
        *other = generator->leaves[i];
        prefix_path(&generator->leaves[i], "one.");
        prefix_path(other, "two[$slot % 2].");
    }
    emit(&scope, "}; struct record {");
    write_fields(scope, "head", below(&scope, 3));
    emit(&scope, "struct part one; struct part two[2];");
    write_fields(scope, "tail", below(&scope, 3));
    emit(&scope, "};");
}
