// Code that work-items run together. `shared` and `pool` change only between two barriers of one collective, so they
// may be read anywhere else.
#include "fuzz/grammar.h"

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
    {5, "{ struct record t = $struct; SYNC; if (l < 4) pool[l] = t; SYNC; }", .needs = STRUCTS, .unless = IN_HELPER},
    {3,
     "{ $type t = $value; int at = group - 1 - l; SYNC; if (at < 4) pool[at].one = r.one; SYNC; shared[l] = t; SYNC; }",
     .needs = STRUCTS, .unless = IN_HELPER},
    {0},
};

// A loop that work-items leave one by one, and a call after it whose result only some of them use.
#define AFTER_LOOP(call)                                                                                               \
    "{ uint t = 0; for (int k = 0; k < $spread; k++) t += $addend; t = " call "(t); if ($condition) trace += t; }"

const struct rule spreads[] = {{3, "i % 5"}, {1, "l % 3"}, {1, "$trips"}, {0}};

const struct rule addends[] = {
    {1, "k"},
    {2, "$uint"},
    {2, "convert_uint_sat($imageread.y)", .needs = IMAGES},
    {4, "convert_uint_sat(FETCH(PIXEL(k % WIDTH, 0, 0)).x)", .needs = IMAGES},
    {0},
};

// ---- For a whole work-group or sub-group ----

const struct rule work_group_values[] = {
    {8, "work_group_$combination($term)"},
    {1, "work_group_broadcast($value, reach % get_local_size(0))", .unless = DIMENSIONS},
    {2, "work_group_broadcast($value, reach % get_local_size(0), get_local_size(1) - 1, get_local_size(2) / 2)"},
    {1, "work_group_any($condition) != 0"},
    {1, "work_group_all($condition) != 0"},
    {0},
};

const struct rule work_group_statements[] = {
    {6, "{ $type t = $workgroupvalue; $mix(t); }"},
    {2, "{ $type t = $workgroupvalue; if ($condition) $mix(t); }"},
    {2, "u += work_group_reduce_add($uint);"},
    {3, AFTER_LOOP("work_group_$combination")},
    {0},
};

const struct rule sub_group_values[] = {
    {8, "sub_group_$combination($term)"},
    {2, "sub_group_broadcast($value, reach % get_sub_group_size())"},
    {2, "sub_group_shuffle($value, $uint % get_sub_group_size())"},
    {1, "sub_group_any($condition) != 0"},
    {1, "sub_group_all($condition) != 0"},
    {0},
};

// Sub-groups may part from each other, as long as each stays whole.
const struct rule sub_group_statements[] = {
    {10, "{ $type t = $subgroupvalue; $mix(t); }"},
    {3, "{ $type t = $subgroupvalue; if ($condition) $mix(t); }"},
    {5, AFTER_LOOP("sub_group_$combination")},
    {2, "$it = sub_group_broadcast($value, get_sub_group_size() - 1);", A_VARIABLE},
    {1, "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"},
    {2, "if (get_sub_group_id() % 2) { $block $type t = $subgroupvalue; $mix(t); }", .needs = ROOM,
     .grants = DIVERGENT},
    {2, "if (sub_group_any($condition)) { $block $type t = $subgroupvalue; $mix(t); }", .needs = ROOM,
     .grants = DIVERGENT},
    {2, "for (int k$id = sub_group_reduce_max($trips); k$id > 0; k$id--) { $block $type t = $subgroupvalue; $mix(t); }",
     .needs = ROOM, .grants = DIVERGENT},
    {0},
};

// ---- Among whichever work-items are active ----

const struct rule polls[] = {
    {3, "sub_group_elect()"},
    {2, "sub_group_non_uniform_any($condition)"},
    {2, "sub_group_non_uniform_all($condition)"},
    {1, "sub_group_non_uniform_all_equal($small)"},
    {1, "sub_group_inverse_ballot(sub_group_ballot($condition))"},
    {1, "sub_group_ballot_bit_extract(sub_group_ballot($condition), $digit % 4)"},
    {2, "(popcount(sub_group_ballot($condition).x) & 1)"},
    {0},
};

// From 0 to the size of a sub-group.
const struct rule tallies[] = {
    {3, "sub_group_ballot_bit_count(sub_group_ballot($condition))"},
    {1, "sub_group_ballot_inclusive_scan(sub_group_ballot($condition))"},
    {2, "sub_group_ballot_exclusive_scan(sub_group_ballot(1))"},
    {1, "sub_group_ballot_find_lsb(sub_group_ballot(1))"},
    {1, "sub_group_ballot_find_msb(sub_group_ballot(1))"},
    {0},
};

const struct rule exchanges[] = {
    {3, "(short)sub_group_ballot($condition).x"},
    {10, "sub_group_non_uniform_$combination($term)", .unless = VECTOR},
    {1, "sub_group_non_uniform_reduce_and($value)", .unless = VECTOR | REAL},
    {1, "sub_group_non_uniform_scan_inclusive_or($value)", .unless = VECTOR | REAL},
    {1, "sub_group_non_uniform_scan_exclusive_xor($value)", .unless = VECTOR | REAL},
    {1, "sub_group_non_uniform_reduce_mul($value)", .unless = VECTOR | REAL | SIGNED},
    {1, "sub_group_clustered_reduce_add($term, 4)", .unless = VECTOR},
    {1, "sub_group_clustered_reduce_max($term, 2)", .unless = VECTOR},
    {3, "sub_group_broadcast_first($value)", .unless = VECTOR},
    {2, "sub_group_non_uniform_broadcast($value, sub_group_ballot_find_msb(sub_group_ballot(1)))"},
    {0},
};

// A value from a lane that is not active may be anything, so it is dropped.
#define IF_ACTIVE "if (from < get_max_sub_group_size() && (peers >> from & 1)) $mix(t); }"
#define SHUFFLE "{ uint peers = sub_group_ballot(1).x, lane = get_sub_group_local_id(), "

// Ways out of a loop, some of which a variant knows to be taken.
const struct rule loop_exits[] = {
    {2, "break;"},
    {4, "if (stop) break;"},
    {1, "if (reach < 7) break;"},
    {1, "if (!stop) continue; break;"},
    {2, "if ($condition) break;"},
    {2, "if (stop) { $exit }", .needs = MAY_RETURN},
    {0},
};

const struct rule exchange_statements[] = {
    {12, "NOTE(sub_group_ballot(1).x);"},
    {3, "NOTE(sub_group_ballot($condition).x);"},
    {4, "NOTE(sub_group_non_uniform_reduce_add(trace + 1));"},
    {3, "{ uint t = sub_group_ballot(1).x; if ($condition) trace += t; }"},
    {3, AFTER_LOOP("sub_group_non_uniform_$combination")},
    {3, "$it = $exchange;", A_VARIABLE},
    {2, "NOTE($condition && sub_group_ballot(1).x % 3);"},
    {2, "NOTE($condition || sub_group_ballot(1).x % 3);"},
    {2, "NOTE($condition ? sub_group_ballot(1).x : sub_group_ballot(1).x);"},
    {2, "if ($condition) NOTE(sub_group_ballot(1).x); else NOTE(sub_group_ballot(1).x);"},
    {2, "if ($condition || $condition) NOTE(sub_group_ballot(1).x);"},
    {1, SHUFFLE "from = $uint % get_max_sub_group_size(); $type t = sub_group_shuffle($value, from);" IF_ACTIVE,
     A_WORD},
    {1, SHUFFLE "by = $digit % 4, from = lane ^ by; $type t = sub_group_shuffle_xor($value, by);" IF_ACTIVE, A_WORD},
    {1, SHUFFLE "by = $small & 3, from = lane - by; $type t = sub_group_shuffle_up($value, by);" IF_ACTIVE, A_WORD},
    {1, SHUFFLE "by = reach % 4, from = lane + by; $type t = sub_group_shuffle_down($value, by);" IF_ACTIVE, A_WORD},
    {1,
     SHUFFLE "from = (lane + reach) % get_max_sub_group_size(); $type t = sub_group_rotate($value, reach);" IF_ACTIVE,
     A_WORD},

    {4, "for (int k$id = 0; k$id < 4; k$id++) if (l % 4 == k$id) { NOTE(sub_group_ballot(1).x); $leave }",
     .grants = DIVERGENT},
    {2,
     "for (int k$id = 0; k$id < $spread; k$id++) { uint t = trace ^ l; if (t % 3 == 0) { NOTE(sub_group_ballot(1).x); "
     "$leave } trace++; }",
     .grants = DIVERGENT},

    // Those with the same key take their turn together.
    {2,
     "for (int key = $small & 3;;) if (key == sub_group_broadcast_first(key)) { NOTE(sub_group_ballot(1).x); $sealed "
     "break; }",
     .needs = ROOM, .grants = DIVERGENT},
    {2, "for (int k$id = 0; k$id < 5 && sub_group_non_uniform_any(k$id < $trips); k$id++) $body", .needs = ROOM,
     .grants = DIVERGENT},
    {2, "for (int k$id = $trips; k$id < 6; k$id++, NOTE(sub_group_ballot(1).x)) $body", .needs = ROOM,
     .grants = DIVERGENT},
    {0},
};
