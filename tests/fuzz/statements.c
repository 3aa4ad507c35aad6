// Statements. Every loop has a counter that nothing else assigns. `shared` changes only between two barriers of one
// collective, so it may be read anywhere else.
#include "fuzz/grammar.h"

// Shallow expressions leave the time for control flow and memory.
static int random_depth(const struct scope *scope) { return chance(scope, 80) ? 1 : 2; }

const struct rule statements[] = {
    {24, "$assignment"},
    {3, "$it = $value;", A_VARIABLE, .grants = UNIFORM},
    {4, "$it = $narrow($wide($it) + $wide($value));", A_VARIABLE, .unless = REAL, .grants = UNIFORM},
    {4, "$it += $value;", A_VARIABLE, .needs = REAL},
    {4, "$it.s$lane = $it.s$lane;", A_VARIABLE, .needs = VECTOR},
    {2, "{ $type d = $value; if (d > 0) $it /= d; }", A_VARIABLE, .unless = VECTOR},
    {1, "{ $type d = $value; if (d != 0 && d != ($type)-1) $it %= d; }", A_VARIABLE, .unless = VECTOR | REAL},
    {6, "trace = trace * 31 + $id;"},
    {3, "$digest", A_VARIABLE},

    // Barriers may depend on `u` and `common`.
    {4, "u = u * 5 + $uint;", .unless = DIVERGENT, .grants = UNIFORM},
    {4, "u = u * 5 + $uint;", .unless = BARRIERS, .grants = UNIFORM},
    {2, "common = $value;", THE_COMMON, .unless = DIVERGENT, .grants = UNIFORM},
    {2, "common = $value;", THE_COMMON, .unless = BARRIERS, .grants = UNIFORM},

    {10, "if ($guard) $element = $value;", AN_OUTPUT, .component = true},
    {6, "if ($guard) vstore$lanes($value, $index, $it);", AN_OUTPUT, .needs = VECTORS | VECTOR, .unless = PLANAR},
    {6, "if ($guard) ((global $type *)$it)[$index] = $value;", AN_OUTPUT, .needs = VECTORS | VECTOR,
     .unless = PLANAR | TRIPLE},

    {3, "chosen = $condition ? p : q;", .needs = ARRAYS},
    {2, "for (int k = 0; k < LENGTH; k++) q[k] = p[LENGTH - 1 - k];", .needs = ARRAYS},
    {2, "r = s;", .needs = STRUCTS},
    {3, "s = turn($condition ? r : s, $value);", THE_FIELDS, .needs = STRUCTS},
    {10, "trace ^= helper(ARGUMENTS, $uint, $small & 3, &lent);", .needs = HELPER},
    {14, "$atomic", .needs = ATOMICS},
    {30, "$collective", THE_SHARED, .needs = BARRIERS, .unless = DIVERGENT},

    {18, "$control", .needs = ROOM, .grants = DIVERGENT},
    {10, "$control", .needs = ROOM, .grants = UNIFORM},
    {8, "$control", .needs = ROOM, .unless = DIVERGENT, .grants = UNIFORM},
    {3, "$control", .needs = ROOM, .grants = UNIFORM | DIVERGENT},
    {2,
     "for (index k$id = i; k$id < n * SWEEP; k$id += items) { swept[k$id] = $condition ? in0[k$id] : $value; $body }",
     THE_SWEPT, .needs = ROOM, .grants = DIVERGENT},

    {3, "$jump", .needs = DIVERGENT},
    {12, "$jump", .needs = DIVERGENT | IN_LOOP},
    {10, "$jump", .needs = DIVERGENT | HAS_LABEL},
    {2, "$jump", .grants = UNIFORM},
    {5, "$jump", .needs = IN_LOOP, .grants = UNIFORM},
    {0},
};

const struct rule controls[] = {
    {10, "if ($condition) $block"},
    {10, "if ($condition) $block else $block"},
    {2, "if ($condition) $block else if ($condition) $block else $block"},
    {2, "switch ($small & 3) { case 0: $block break; case 1: $block case 2: $block break; default: $block }"},
    {1, "switch ($uint % 7) { case 1: case 4: $block break; case 2: trace++; case 3: trace *= 3; case 5: $block }"},
    {8, "for (int k$id = 0, last = $trips; k$id < last; k$id++) $body"},
    {2, "for (uint k$id = $trips; k$id < 8; k$id += 1 + $trips) $body"},
    {2, "for (long k$id = $trips; k$id > 0; k$id--) $body"},
    {3, "{ int k$id = 0; while (k$id++ < 5 && $condition) $body trace += k$id; }"},
    {3, "{ int k$id = 0; do $body while (++k$id < $trips); trace += k$id; }"},
    {8, "{ $skippable end$id:; }", .needs = GOTOS},
    {2, "{ int k$id = 0; top$id: $block if (++k$id < $trips) goto top$id; }", .needs = GOTOS},
    // Irreducible: loops with two entries.
    {2,
     "{ int k$id = 0; if ($condition) goto side$id; top$id: $block side$id: $block if (++k$id < $trips) goto top$id; }",
     .needs = GOTOS},
    {1, "{ int k$id = 0; if ($condition) goto side$id; while (++k$id < $trips) { $body side$id: $body } }",
     .needs = GOTOS},
    {0},
};

const struct rule jumps[] = {
    {1, "if ($condition) trace++;"},
    {6, "if ($condition) break;", .needs = IN_LOOP},
    {4, "if ($condition) { $assignment break; }", .needs = IN_LOOP},
    {6, "if ($condition) continue;", .needs = IN_LOOP},
    {12, "if ($condition) { trace += $id; goto $label; }", .needs = HAS_LABEL},
    {3, "if ($condition) { $exit }", A_VARIABLE, .needs = MAY_RETURN},
    {0},
};

const struct rule exits[] = {
    {1, "$digest results[i] = trace; return;", .unless = IN_HELPER},
    {1, "$digest return trace;", .needs = IN_HELPER},
    {0},
};

const struct rule collectives[] = {
    {4, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"},
    {5, "{ $type t = $value; SYNC; shared[l] = t; SYNC; }"},
    {2, "{ $type t = $value; bool writes = $small & 1; SYNC; if (writes) shared[group - 1 - l] = t; SYNC; }"},
    {2, "{ $type t = $value; SYNC; if (l == 0) shared[reach % group] = t; SYNC; }"},
    {2,
     "SYNC; for (int d = group / 2; d > 0; d >>= 1) { if (l < d) shared[l] = JOIN(shared[l], shared[l + d]); SYNC; }"},
    {1, "SYNC; for (int d = 1; d < group; d *= 2) {"
        "if (l % (2 * d) == 0 && l + d < group) shared[l] = JOIN(shared[l], shared[l + d]); SYNC; }"},
    {2, "for (int d = 1; d < group; d *= 2) {"
        "$type t = shared[l]; if (l >= d) t = JOIN(t, shared[l - d]); SYNC; shared[l] = t; SYNC; }"},
    {0},
};

const struct rule counter_arrays[] = {{1, "counters"}, {2, "tally", .needs = BARRIERS}, {0}};

// Operations share a counter only if they commute.
const struct rule atomics[] = {
    {3, "atomic_add(&$counters[$subscript % 8], $uint);"},
    {1, "atomic_sub(&$counters[$subscript % 8], $uint);"},
    {2, "atomic_inc(&$counters[$subscript % 8]);"},
    {1, "atomic_min(&$counters[8 + $subscript % 8], $uint);"},
    {1, "atomic_max(&$counters[16 + $subscript % 8], $uint);"},
    {1, "atomic_and(&$counters[24 + $subscript % 8], ~(1u << $uint));"},
    {1, "atomic_or(&$counters[32 + $subscript % 8], 1u << $uint);"},
    {1, "atomic_xor(&$counters[40 + $subscript % 8], $uint);"},
    {1, "atomic_max((global int *)&counters[48 + $subscript % 8], (int)$uint);"},
    {1, "{ uint at = $subscript % 8, step = $uint, old = 0, seen;"
        "while ((seen = atomic_cmpxchg(&$counters[at], old, old + step)) != old) old = seen; }"},
    // In any order, the second sum telescopes to a difference of two squares of the first.
    {2, "{ uint step = $uint, old = atomic_add(&$counters[56 + $subscript % 8], step);"
        "atomic_add(&counters[0], (2 * old + step) * step); }"},
    {0},
};

void write_assignment(struct scope scope) {
    const char *place = choose_rule(&scope, places);
    expand(scope, place);
    scope.depth = random_depth(&scope);
    expand(scope, " = $value;");
}

// Mixes every component of a variable into `trace`.
void write_digest(struct scope scope) {
    const char *mix = scope.type.element == FLOAT ? "MIX_FLOAT" : scope.type.element == DOUBLE ? "MIX_DOUBLE" : "MIX";
    for (unsigned lane = 0; lane < scope.type.lanes; lane++) {
        emit(&scope, "%s(v%u", mix, scope.object);
        if (scope.type.lanes > 1) emit(&scope, ".s%x", lane);
        emit(&scope, ");");
    }
}

void write_statement(struct scope scope) {
    scope.generator->statements_left--;
    scope.facts &= ~UNIFORM;
    scope.depth = random_depth(&scope);
    expand_one(scope, statements);
}

void write_block(struct scope scope) {
    scope.nesting--;
    emit(&scope, "{");
    do write_statement(scope);
    while (scope.generator->statements_left > 0 && chance(&scope, 45));
    emit(&scope, "}");
}

// The body of a loop whose counter is k$id.
void write_body(struct scope scope) {
    scope.facts |= IN_LOOP;
    scope.counters[1] = scope.counters[0];
    scope.counters[0] = scope.id;
    write_block(scope);
}

// Code that may jump to the label end$id.
void write_skippable(struct scope scope) {
    scope.facts |= HAS_LABEL;
    scope.label = scope.id;
    expand(scope, "$block $block");
}
