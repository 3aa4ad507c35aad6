// Expressions. None has a side effect, and none lets the sign or payload of a NaN show.
#include "fuzz/grammar.h"

// `i` is the work-item's linear index, of any integer type. The first few do not vary between work-items.
enum { UNIFORM_ADDRESSES = 5 };
static const struct address addresses[] = {
    {"1", "n - 1"},
    {"1", "$counter % n"},
    {"1", "$subscript % n"},
    {"reach < n", "reach"},
    {"edge < n", "edge"},

    {"$inside", "i", true},
    {"$inside", "i", true},
    {"$inside", "i", true},
    {"$inside", "n - 1 - i", true},
    {"i > 0 && $inside", "i - 1", true},
    {"i + 1 < n", "i + 1", true},
    {"i >= reach && i - reach < n", "i - reach", true},
    {"(uint)i - 3 < n", "(uint)i - 3", true},
    {"(uint)i + edge < n", "(uint)i + edge", true},
    {"2 * i < n", "2 * i", true},
    {"3 * i + 1 < n", "3 * i + 1", true},
    {"i * (reach + 1) < n", "i * (reach + 1)", true},
    {"i % 2 && i / 2 < n", "i / 2", true},
    {"(i ^ 1) < n", "i ^ 1", true},
    {"$inside", "(i + reach) % n", true},
    {"$inside", "i * 7919 % n", true},
    {"i == reach", "n - 1", true},

    {"x < n", "x"},
    {"y < n", "y"},
    {"$inside", "i / $power"},
    {"$inside", "i % $power"},
    {"$inside", "i / (reach + 1)"},
    {"(uchar)(i + edge) < n", "(uchar)(i + edge)"},
    {"(char)i >= 0 && (char)i < n", "(char)i"},
    {"1", "min((int)i + $digit, n - 1)"},
    {"$inside", "max((int)i - $digit, 0)"},
    {"1", "clamp($small, 0, n - 1)"},
    {"1", "(i + $counter) % n"},
    {"1", "(ulong)((uint)i + edge) % n"},
    {"1", "$uint % n"},
};

const struct address *random_address(const struct scope *scope, bool exclusive) {
    for (;;) {
        unsigned choice = below(scope, scope->facts & UNIFORM ? UNIFORM_ADDRESSES : COUNT_OF(addresses));
        if (!exclusive || addresses[choice].exclusive) return &addresses[choice];
    }
}

void write_name(struct scope scope) {
    if (scope.subject == A_VARIABLE)
        emit(&scope, "v%u", scope.object);
    else
        expand(scope,
               scope.subject == A_FIELD ? scope.generator->leaves[scope.object].path : memory_names[scope.object]);
}

// One component of the record at the scope's address.
void write_element(struct scope scope) {
    unsigned lanes = scope.generator->records[scope.object].lanes, lane = below(&scope, lanes);
    expand(scope, "$it[($index)");
    if (lanes > 1 && scope.facts & PLANAR) emit(&scope, " + %u * n", lane);
    if (lanes > 1 && !(scope.facts & PLANAR)) emit(&scope, " * %u + %u", lanes, lane);
    emit(&scope, "]");
}

// Ints far too small to overflow, so that their arithmetic can be signed as real indices are.
const struct rule smalls[] = {
    {8, "(int)i", .unless = UNIFORM},
    {2, "(int)x", .unless = UNIFORM},
    {1, "(int)y", .unless = UNIFORM},
    {3, "l", .needs = GROUPS, .unless = UNIFORM},
    {1, "(int)get_local_id($axis)", .needs = GROUPS, .unless = UNIFORM},
    {1, "(int)get_group_id($axis)", .needs = GROUPS},
    {1, "(int)get_local_size($axis)", .needs = GROUPS},
    {4, "(int)get_sub_group_local_id()", .needs = NON_UNIFORM, .unless = UNIFORM},
    {2, "(int)get_sub_group_local_id()", .needs = SUB_GROUPS, .unless = UNIFORM},
    {1, "(int)(get_sub_group_id() + get_sub_group_size())", .needs = SUB_GROUPS, .unless = UNIFORM},
    {1, "(int)get_num_sub_groups()", .needs = SUB_GROUPS},
    {3, "(int)$tally", .needs = NON_UNIFORM | DEEP, .unless = UNIFORM},
    {4, "$counter"},
    {2, "$digit"},
    {1, "$power"},
    {1, "n"},
    {2, "(int)(char)$uint", .needs = DEEP},
    {3, "($small + $small)", .needs = DEEP},
    {2, "($small - $small)", .needs = DEEP},
    {2, "($small * $digit)", .needs = DEEP},
    {1, "($small * reach)", .needs = DEEP},
    {1, "($small / $power)", .needs = DEEP},
    {1, "($small % $power)", .needs = DEEP},
    {1, "($small % $digit)", .needs = DEEP},
    {1, "($small >> $digit)", .needs = DEEP},
    {1, "($small & ($power - 1))", .needs = DEEP},
    {1, "($small | $digit)", .needs = DEEP},
    {1, "min($small, $small)", .needs = DEEP},
    {1, "($condition ? $small : $small)", .needs = DEEP},
    {0},
};

const struct rule slots[] = {{2, "$digit"}, {2, "(uint)$small"}, {1, "$subscript", .needs = DEEP}, {0}};

// From 0 to 9.
const struct rule trip_counts[] = {
    {2, "$digit"}, {2, "reach"}, {3, "($small & 3)"}, {1, "($small & 7)"}, {3, "(int)($uint % 5)"}, {0},
};

const struct rule conditions[] = {
    {5, "$small $compared $small"},
    {4, "($small & $digit)"},
    {2, "$small % 3 == 1"},
    {2, "stop"},
    {1, "!stop"},
    {1, "reach $compared $digit"},
    {2, "i % 4 == $counter", .unless = UNIFORM},
    {5, "$poll", .needs = NON_UNIFORM | DEEP, .unless = UNIFORM},
    {2, "i < n - reach", .unless = UNIFORM},
    {1, "i $compared $power", .unless = UNIFORM},
    {1, "l == 0", .needs = GROUPS, .unless = UNIFORM},
    {1, "l < $power", .needs = GROUPS, .unless = UNIFORM},
    {4, "($uint & $power)", .needs = DEEP},
    {5, "$value $compared $value", ANY_TYPE, .needs = DEEP, .unless = VECTOR},
    {2, "any($value $compared $value)", ANY_TYPE, .needs = DEEP | VECTOR},
    {2, "all($value $compared $value)", ANY_TYPE, .needs = DEEP | VECTOR},
    {1, "isfinite($value)", ANY_TYPE, .needs = DEEP | REAL, .unless = VECTOR},
    {2, "($condition && $condition)", .needs = DEEP},
    {2, "($condition || $condition)", .needs = DEEP},
    {0},
};

// Private memory, to read or to assign.
const struct rule places[] = {
    {16, "$it", A_VARIABLE},
    {6, "p[$subscript % LENGTH]", THE_ARRAYS, .needs = ARRAYS},
    {2, "q[$digit % LENGTH]", THE_ARRAYS, .needs = ARRAYS},
    {2, "chosen[$subscript % LENGTH]", THE_ARRAYS, .needs = ARRAYS | DEEP},
    {1, "($condition ? p : q)[$subscript % LENGTH]", THE_ARRAYS, .needs = ARRAYS | DEEP},
    {5, "r.$it", A_FIELD, .needs = STRUCTS},
    {3, "s.$it", A_FIELD, .needs = STRUCTS},
    {2, "($condition ? &r : &s)->$it", A_FIELD, .needs = STRUCTS | DEEP},
    {4, "*borrowed", A_UINT, .needs = LENT},
    {0},
};

// Values of the type `struct record`.
const struct rule structs[] = {
    {3, "r", .unless = UNIFORM},
    {3, "s", .unless = UNIFORM},
    {3, "given"},
    {2, "structs_in[$subscript % n]", .needs = DEEP},
    {2, "structs_in[min((int)i, n - 1)]", .unless = UNIFORM},
    {2, "pool[$slot % 4]", .needs = BARRIERS, .unless = IN_HELPER},
    {2, "($condition ? $struct : $struct)", .needs = DEEP},
    {3, "turn(ARGUMENTS, $struct, $uint)", .needs = HAS_TURN | DEEP, .unless = UNIFORM},
    {0},
};

// What can only be read.
static const struct rule sources[] = {
    {8, "$small", AN_INT},
    {4, "u", A_UINT},
    {3, "common", THE_COMMON},
    {1, "trace", A_UINT, .unless = UNIFORM},
    {2, "(ulong)get_global_id($axis)", A_ULONG, .unless = UNIFORM},
    {1, "(uint)get_global_id(0)", A_UINT, .unless = UNIFORM},
    {1, "(int)get_global_id(0)", AN_INT, .unless = UNIFORM},
    {1, "(ulong)((uint)$small + edge)", A_ULONG},
    {1, "(ulong)(int)((uint)$small + edge)", A_ULONG},
    {12, "$guard ? $element : $literal", AN_INPUT, .component = true},
    {6, "$guard ? vload$lanes($index, $it) : $literal", AN_INPUT, .needs = VECTORS | VECTOR},
    {6, "$guard ? ((global const $type *)$it)[$index] : $literal", AN_INPUT, .needs = VECTORS | VECTOR,
     .unless = TRIPLE},
    {1, "*($condition ? $it : $it + n - 1)", AN_INPUT, .needs = DEEP, .unless = OWNED, .component = true},
    {2, "$guard ? $element : $literal", AN_OUTPUT, .unless = UNIFORM, .component = true},
    {4, "shared[$subscript % group]", THE_SHARED, .needs = BARRIERS},
    {2, "shared[group - 1 - l]", THE_SHARED, .needs = BARRIERS, .unless = UNIFORM},
    {2, "shared[l > 0 ? l - 1 : l]", THE_SHARED, .needs = BARRIERS, .unless = UNIFORM},
    {8, "$struct.$it", A_FIELD, .needs = STRUCTS},
    {16, "$imageread", THE_PICTURE, .needs = IMAGES | DEEP},
    {8, "formula(ARGUMENTS, $value, $uint)", THE_FORMULA, .needs = HAS_FORMULA | DEEP, .unless = UNIFORM},
    {3, "$value", ANY_TYPE, .needs = DEEP},
    {0},
};

void write_read(struct scope scope) {
    write_converted(scope, scope.facts & UNIFORM || chance(&scope, 50) ? sources : places);
}

// Neither 0 nor -1.
const struct rule divisors[] = {
    {2, "($type)($digit)"},
    {1, "($type)((char)(reach + 1))"},
    {2, "(($value & ($type)(63)) + ($type)(1))"},
    {2, "(($value | ($type)(2)) & ~($type)(1))"},
    {0},
};

const struct rule values[] = {
    {40, "$read"},
    {6, "$literal"},
    {4, "$condition ? $value : $value", .needs = DEEP},
    {3, "$value $compared $value ? $value : $value", .needs = DEEP},
    {4, "$components", .needs = DEEP | VECTOR},
    {14, "$exchange", .needs = NON_UNIFORM | DEEP, .unless = UNIFORM},

    {8, "$narrow($wide($value) + $wide($value))", .needs = DEEP, .unless = REAL},
    {4, "$narrow($wide($value) - $wide($value))", .needs = DEEP, .unless = REAL},
    {5, "$narrow($wide($value) * $wide($value))", .needs = DEEP, .unless = REAL},
    {2, "$narrow($wide($value) << $wide($value))", .needs = DEEP, .unless = REAL},
    {2, "$value >> $value", .needs = DEEP, .unless = REAL},
    {2, "$value >> $digit", .needs = DEEP, .unless = REAL},
    {5, "$value ^ $value", .needs = DEEP, .unless = REAL},
    {2, "$value & ~$value", .needs = DEEP, .unless = REAL},
    {2, "$value | $value", .needs = DEEP, .unless = REAL},
    {2, "$value / $divisor", .needs = DEEP, .unless = REAL},
    {2, "$value % $divisor", .needs = DEEP, .unless = REAL},
    {1, "$narrow($value $compared $value)", .needs = DEEP, .unless = REAL},
    {1, "min($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "max($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "$narrow(abs($value))", .needs = DEEP, .unless = REAL},
    {1, "$narrow(abs_diff($value, $value))", .needs = DEEP, .unless = REAL},
    {1, "add_sat($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "sub_sat($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "rhadd($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "mul_hi($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "rotate($value, $value)", .needs = DEEP, .unless = REAL},
    {1, "popcount($value)", .needs = DEEP, .unless = REAL},
    {1, "clz($value)", .needs = DEEP, .unless = REAL},
    {1, "select($value, $value, $value)", .needs = DEEP, .unless = REAL},

    {10, "$value + $value", .needs = DEEP | REAL},
    {6, "$value - $value", .needs = DEEP | REAL},
    {10, "$value * $value", .needs = DEEP | REAL},
    {4, "$value / $value", .needs = DEEP | REAL},
    {2, "-$value", .needs = DEEP | REAL},
    {2, "fma($value, $value, $value)", .needs = DEEP | REAL},
    {2, "sqrt(fabs($value))", .needs = DEEP | REAL},
    {2, "floor($value)", .needs = DEEP | REAL},
    {1, "rint($value)", .needs = DEEP | REAL},
    {1, "round($value)", .needs = DEEP | REAL},
    // These may return either of two zeros.
    {2, "fmin($value, $value) + 0", .needs = DEEP | REAL},
    {2, "fmax($value, $value) + 0", .needs = DEEP | REAL},
    {1, "fmod($value, $value)", .needs = DEEP | REAL, .unless = VECTOR},
    // These are not exact, but none comes within 0.01 of a tie.
    {1, "rint(sin(($type)($small & 15)) * 64)", .needs = DEEP | REAL, .unless = VECTOR},
    {1, "rint(exp(($type)($small & 15) / 2))", .needs = DEEP | REAL, .unless = VECTOR},
    {1, "rint(log(($type)($small & 15) + 1) * 64)", .needs = DEEP | REAL, .unless = VECTOR},
    {1, "rint(pow(($type)($small & 15) + 1, ($type)2.5f))", .needs = DEEP | REAL, .unless = VECTOR},
    {0},
};

void write_value(struct scope scope) { expand(scope, "(($type)($operation))"); }

void write_components(struct scope scope) {
    unsigned lanes = scope.type.lanes, parts = lanes == 3 ? 3 : 2;
    scope.type.lanes = lanes / parts;
    for (unsigned i = 0; i < parts; i++) expand(scope, i ? ", $value" : "$value");
}
