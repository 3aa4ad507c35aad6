// Statements. Every loop has a counter that nothing else assigns.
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

    // Code that needs the work-group together may depend on `u` and `common`.
    {4, "u = u * 5 + $uint;", .unless = DIVERGENT, .grants = UNIFORM},
    {4, "u = u * 5 + $uint;", .unless = CONVERGENT, .grants = UNIFORM},
    {2, "common = $value;", THE_COMMON, .unless = DIVERGENT, .grants = UNIFORM},
    {2, "common = $value;", THE_COMMON, .unless = CONVERGENT, .grants = UNIFORM},

    {10, "if ($guard) $element = $value;", AN_OUTPUT, .unless = PURE, .component = true},
    {6, "if ($guard) vstore$lanes($value, $index, $it);", AN_OUTPUT, .needs = VECTORS | VECTOR,
     .unless = PLANAR | PURE},
    {6, "if ($guard) ((global $type *)$it)[$index] = $value;", AN_OUTPUT, .needs = VECTORS | VECTOR,
     .unless = PLANAR | TRIPLE | PURE},
    {8, "if ($inside) WRITE(i, $value);", THE_CANVAS, .needs = IMAGES, .unless = PURE},

    {3, "chosen = $condition ? p : q;", .needs = ARRAYS},
    {2, "for (int k = 0; k < LENGTH; k++) q[k] = p[LENGTH - 1 - k];", .needs = ARRAYS},
    {22, "$structuse", .needs = STRUCTS},
    {8, "trace ^= action(ARGUMENTS, $uint, $small & 3, &lent);", .needs = HAS_ACTION},
    {25, "trace ^= phase(ARGUMENTS SHARED, $uint, &lent);", .needs = HAS_PHASE, .unless = DIVERGENT},
    {14, "$atomic", .needs = ATOMICS, .unless = PURE},
    {20, "$arbitraryuse", .needs = ARBITRARY},
    {30, "$collective", THE_SHARED, .needs = BARRIERS, .unless = DIVERGENT},
    {30, "$exchanging", .needs = NON_UNIFORM},
    {25, "$subgroupuse", A_WORD, .needs = SUB_GROUPS, .unless = DIVERGENT},
    {25, "$workgroupuse", A_WORD, .needs = WORK_GROUPS, .unless = DIVERGENT},

    {18, "$control", .needs = ROOM, .grants = DIVERGENT},
    {25, "$control", .needs = ROOM | NON_UNIFORM, .grants = DIVERGENT},
    {10, "$control", .needs = ROOM, .grants = UNIFORM},
    {8, "$control", .needs = ROOM, .unless = DIVERGENT, .grants = UNIFORM},
    {3, "$control", .needs = ROOM, .grants = UNIFORM | DIVERGENT},
    {2,
     "for (index k$id = i; k$id < n * SWEEP; k$id += items) { swept[k$id] = $condition ? in0[k$id] : $value; $body }",
     THE_SWEPT, .needs = ROOM, .unless = PURE, .grants = DIVERGENT},

    {3, "$jump", .needs = DIVERGENT},
    {12, "$jump", .needs = DIVERGENT | IN_LOOP},
    {30, "$jump", .needs = DIVERGENT | IN_LOOP | NON_UNIFORM},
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
    {2, "switch ($small % 5) { case 0: $block if ($condition) break; default: $block case 2: $block break; case 3: "
        "$block }"},
    {2, "for (int k$id = 0; k$id < 4; k$id++) $body"},
    {2, "for (int k$id = 0;; k$id++) { if (k$id >= $trips) break; $body }"},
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
    {4, "if ($condition) { $statement break; }", .needs = IN_LOOP},
    {4, "if ($condition) { $statement if (stop) break; }", .needs = IN_LOOP},
    {3, "if ($condition) { $statement continue; }", .needs = IN_LOOP},
    {8, "if ($condition) { NOTE(sub_group_ballot(1).x); break; }", .needs = IN_LOOP | NON_UNIFORM},
    {6, "if ($condition) { NOTE(sub_group_ballot(1).x); if ($condition) break; }", .needs = IN_LOOP | NON_UNIFORM},
    {4, "if ($condition) { NOTE(sub_group_ballot(1).x); $digest $exit }", A_VARIABLE,
     .needs = MAY_RETURN | NON_UNIFORM},
    {1, "if ($condition) { $statement if (stop) { $digest $exit } }", A_VARIABLE, .needs = MAY_RETURN},
    {6, "if ($condition) continue;", .needs = IN_LOOP},
    {12, "if ($condition) { trace += $id; goto $label; }", .needs = HAS_LABEL},
    {3, "if ($condition) { $digest $exit }", A_VARIABLE, .needs = MAY_RETURN},
    {0},
};

const struct rule struct_statements[] = {
    {3, "r = $struct;"},
    {3, "s = $struct;"},
    {2, "r.one = $struct.two[$slot % 2];"},
    {2, "s.two[$slot % 2] = $struct.one;"},
    {2, "{ struct record t = $struct; t.$it = $value; r = s; s = t; }", A_FIELD},
    {2, "{ struct part t[2]; t[0] = r.one; t[1] = $struct.one; s.one = t[$slot % 2]; }"},
    {3, "if ($inside) structs_out[i] = $struct;", .unless = PURE},
    {3, "if ($inside) structs_out[i].$it = $value;", A_FIELD, .unless = PURE},
    {1, "if ($inside) structs_out[i].one = structs_out[i].two[$slot % 2];", .unless = PURE},
    {1, "if ($inside) r = structs_out[i];"},
    {0},
};

// Each is a uint that may be anything.
const struct rule arbitraries[] = {
    {2, "(uint)(int)3e30f"},
    {1, "(uint)(uchar)-3.0f"},
    {1, "(uint)convert_int(INFINITY)"},
    {1, "(uint)(long)NAN"},
    {1, "convert_uint4((float4)(1.0f, -1e20f, 2.0f, 3.0f)).y"},
    {2, "(uint)((float)$small * 1e20f)"},
    {2, "(uint)(short)((float)reach * -1e9f)"},
    {4, "unset"},
    {3, "partly.y"},
    {2, "blanks[$slot % 4]"},
    {1, "$uint / 0"},
    {1, "$uint % (uint)(reach - reach)"},
    {2, "$uint / stop"},
    {1, "(uint)($small % ($small & 1))"},
    {1, "(uint)(INT_MIN / -stop)"},
    {2, "sub_group_shuffle(trace, 77u)", .needs = NON_UNIFORM},
    {2, "($arbitrary * 3 + $uint)", .needs = DEEP},
    {1, "($condition ? $arbitrary : $uint)", .needs = DEEP},
    {1, "second(trace, $arbitrary)", .needs = DEEP},
    {0},
};

// Nothing that is checked depends on the value. No sub-group function does either.
const struct rule arbitrary_uses[] = {
    {2, "ignored[i] = $arbitrary;"},
    {4, "if ($arbitrary $compared $uint) ignored[i] = $id;"},
    {3, "{ uint t = $uint; if ($arbitrary & $power) { ignored[i] = t; trace += t; } else trace -= 0 - t; }"},
    {2, "{ uint t = $uint; trace += $arbitrary > 9 ? t : ~~t; }"},
    {1, "{ uint t = $uint; switch ($arbitrary) { case 0: ignored[i] = 1; case 5: trace ^= t; break; default: trace ^= "
        "t; } }"},
    {2, "for (uint k = 0, last = $arbitrary & 3; k < last; k++) ignored[i] += k;"},
    {1, "{ uint k = 0, a = $arbitrary; while (k < 3 && a > k) k++; ignored[i] = k; }"},
    {1, "ignored[i] = (uint)in0[$arbitrary % n];"},
    {2, "trace += ($arbitrary & 0) + $id;"},
    {1, "trace += ($arbitrary | 1) != 0;"},
    {1, "trace += min($arbitrary, 7u) < 8;"},
    {1, "trace += ($arbitrary << 8 | 5) & 255;"},
    {2, "trace += second($arbitrary, $uint);"},
    {2, "{ uint4 t = partly * 3 + $uint; trace += t.x; }"},
    {1, "{ uint4 t = partly; t.z = $uint; trace += any(t.xyzw == t.xxxx) + t.z; }"},
    {1, "{ uint t; if ($condition) t = $uint; if (t > 4) ignored[i] = t; }"},
    {1, "{ uint t, had = 0; for (int k = 0; k < 3; k++) { if (had & (t > 2)) trace++; t = $uint; had = 1; } }"},
    {3, "{ struct record t; t.one = $struct.one; struct record copy = t; r.one = copy.one; }", .needs = STRUCTS},
    {2, "ignored[i] = sub_group_non_uniform_reduce_add($arbitrary);", .needs = NON_UNIFORM},
    {0},
};

const struct rule counter_arrays[] = {{1, "counters"}, {2, "tally", .needs = BARRIERS, .unless = IN_HELPER}, {0}};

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

// Gives a variable a value that differs between work-items, more often than not.
void write_start(struct scope scope) {
    static const struct rule starts[] = {
        {2, "$small", AN_INT},
        {1, "reach", AN_INT},
        {2, "$guard ? $element : $literal", AN_INPUT, .component = true},
        {0},
    };
    scope.type = scope.generator->variables[scope.object];
    emit(&scope, "v%u = ", scope.object);
    write_converted(scope, starts);
    emit(&scope, ";");
}

// Mixes every component of a variable into `trace`.
void write_digest(struct scope scope) {
    for (unsigned lane = 0; lane < scope.type.lanes; lane++) {
        expand(scope, "$mix");
        emit(&scope, "(v%u", scope.object);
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

// A variable that ends with the block gives each jump out of it something to clean up.
void write_block(struct scope scope) {
    bool declares = scope.variable_count < MAX_VARIABLES && chance(&scope, 25);
    scope.nesting--;
    emit(&scope, "{");
    if (declares) {
        scope.facts &= ~UNIFORM;
        scope.depth = 1;
        scope.object = scope.variable_count;
        scope.subject = A_VARIABLE;
        scope.type = scope.generator->variables[scope.object] = random_type(&scope);
        expand(scope, "$type $it = $value;");
        scope.variable_count++;
    }
    do expand(scope, "$statement");
    while (scope.generator->statements_left > 0 && chance(&scope, 45));
    if (scope.facts & NON_UNIFORM && chance(&scope, 25)) emit(&scope, "NOTE(sub_group_ballot(1).x);");
    expand(scope, declares ? "$digest }" : "}");
}

// A block with no break or continue of its own.
void write_sealed(struct scope scope) {
    scope.facts &= ~IN_LOOP;
    write_block(scope);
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
