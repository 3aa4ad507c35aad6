// Chooses rules and fills in their words.
#include "fuzz/grammar.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

unsigned below(const struct scope *scope, unsigned limit) { return random_bits(&scope->generator->random) % limit; }
bool chance(const struct scope *scope, unsigned percent) { return below(scope, 100) < percent; }

static void emit_character(struct generator *generator, char character) {
    struct text *source = &generator->trial->source;
    generator->indent -= character == '}';
    if (source->length && source->data[source->length - 1] == '\n') {
        if (character == ' ') return;
        text_printf(source, "%*s", 4 * generator->indent, "");
    }
    text_append(source, &character, 1);
    generator->indent += character == '{';
    generator->parentheses += (character == '(') - (character == ')');
    if (!generator->parentheses && strchr("{};", character)) text_append(source, "\n", 1);
}

void emit(const struct scope *scope, const char *format, ...) {
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < text.length; i++) emit_character(scope->generator, text.data[i]);
    text_free(&text);
}

// ---- Words ----

static void write_id(struct scope scope) { emit(&scope, "%u", scope.id); }
static void write_label(struct scope scope) { emit(&scope, "end%u", scope.label); }
static void write_digit(struct scope scope) { emit(&scope, "%u", 1 + below(&scope, 8)); }
static void write_power(struct scope scope) { emit(&scope, "%u", 2u << below(&scope, 6)); }
static void write_axis(struct scope scope) { emit(&scope, "%u", below(&scope, scope.generator->trial->dimensions)); }
static void write_exit(struct scope scope) { expand(scope, scope.exit); }
static void write_guard(struct scope scope) { expand(scope, scope.address->guard); }
static void write_index(struct scope scope) { expand(scope, scope.address->index); }
static void write_inside(struct scope scope) { emit(&scope, scope.facts & PADDED ? "i < n" : "1"); }

static void write_comparison(struct scope scope) {
    static const char *const operators[] = {"<", "<", ">", ">", "<=", ">=", "==", "!="};
    emit(&scope, "%s", operators[below(&scope, COUNT_OF(operators))]);
}

// The macro that mixes a scalar into `trace`.
static void write_mix(struct scope scope) {
    emit(&scope, scope.type.element == FLOAT ? "MIX_FLOAT" : scope.type.element == DOUBLE ? "MIX_DOUBLE" : "MIX");
}

// A reduction or a scan whose result does not depend on the order, given operands from `$term`.
static void write_combination(struct scope scope) {
    static const char *const kinds[] = {"reduce", "reduce", "scan_inclusive", "scan_exclusive"};
    static const char *const operations[] = {"min", "max", "add", "add"};
    const char *kind = kinds[below(&scope, COUNT_OF(kinds))];
    emit(&scope, "%s_%s", kind, operations[below(&scope, COUNT_OF(operations))]);
}

static void write_term(struct scope scope) {
    enum element element = scope.type.element;
    expand(scope, is_real(element)      ? "($type)(char)$small"
                  : !is_signed(element) ? "$value"
                  : element < INT       ? "($type)($small & 3)"
                                        : "($type)(short)$value");
}

static void write_counter(struct scope scope) {
    unsigned id = scope.counters[scope.counters[1] && chance(&scope, 30)];
    id ? emit(&scope, "(int)k%u", id) : emit(&scope, "reach");
}

static void write_uint(struct scope scope) {
    scope.type = (struct type){UINT, 1};
    write_value(scope);
}

// A uint that is as likely to be uniform as not.
static void write_subscript(struct scope scope) {
    if (chance(&scope, 50)) scope.facts |= UNIFORM;
    expand(scope, chance(&scope, 50) ? "(uint)$small" : "$uint");
}

static const struct word {
    const char *name;
    void (*write)(struct scope scope);
    const struct rule *rules;
    const char *stand_ins[2]; // what shrinking may put in its place
} words[] = {
    {"addend", .rules = addends},
    {"arbitrary", .rules = arbitraries},
    {"arbitraryuse", .rules = arbitrary_uses},
    {"assignment", write_assignment, .stand_ins = {";"}},
    {"atomic", .rules = atomics},
    {"axis", write_axis},
    {"block", write_block},
    {"body", write_body},
    {"collective", .rules = collectives},
    {"combination", write_combination},
    {"compared", write_comparison},
    {"components", write_components},
    {"condition", .rules = conditions, .stand_ins = {"1", "0"}},
    {"control", .rules = controls},
    {"coordinate", .rules = coordinates},
    {"counter", write_counter},
    {"counters", .rules = counter_arrays},
    {"digest", write_digest, .stand_ins = {""}},
    {"digit", write_digit},
    {"divisor", .rules = divisors},
    {"element", write_element},
    {"exchange", .rules = exchanges},
    {"exchanging", .rules = exchange_statements},
    {"exit", write_exit},
    {"guard", write_guard},
    {"id", write_id},
    {"imageread", .rules = image_reads},
    {"index", write_index},
    {"inside", write_inside},
    {"it", write_name},
    {"jump", .rules = jumps},
    {"label", write_label},
    {"lane", write_lane},
    {"lanes", write_lanes},
    {"leave", .rules = loop_exits},
    {"literal", write_literal},
    {"mix", write_mix},
    {"narrow", write_narrow},
    {"operation", .rules = values, .stand_ins = {"1"}},
    {"poll", .rules = polls},
    {"power", write_power},
    {"read", write_read},
    {"sealed", write_sealed},
    {"skippable", write_skippable},
    {"slot", .rules = slots},
    {"small", .rules = smalls, .stand_ins = {"1"}},
    {"spread", .rules = spreads},
    {"start", write_start, .stand_ins = {""}},
    {"statement", write_statement, .stand_ins = {""}},
    {"struct", .rules = structs},
    {"structuse", .rules = struct_statements},
    {"subgroupuse", .rules = sub_group_statements},
    {"subgroupvalue", .rules = sub_group_values},
    {"subscript", write_subscript},
    {"tally", .rules = tallies},
    {"term", write_term},
    {"trips", .rules = trip_counts},
    {"type", write_type},
    {"uint", write_uint},
    {"value", write_value},
    {"wide", write_wide},
    {"workgroupuse", .rules = work_group_statements},
    {"workgroupvalue", .rules = work_group_values},
};

static const struct word *find_word(const char *name, size_t length) {
    for (const struct word *word = words; word < words + COUNT_OF(words); word++)
        if (strlen(word->name) == length && !memcmp(word->name, name, length)) return word;
    fprintf(stderr, "the grammar has no word $%.*s\n", (int)length, name);
    abort();
}

static void write_word(struct scope scope, const struct word *word) {
    struct trial *trial = scope.generator->trial;
    size_t first = trial->piece_count;
    for (size_t i = 0; i < COUNT_OF(word->stand_ins) && word->stand_ins[i]; i++) {
        struct piece *pieces = reallocarray(trial->pieces, trial->piece_count + 1, sizeof *pieces);
        if (!pieces) abort();
        trial->pieces = pieces;
        pieces[trial->piece_count++] = (struct piece){trial->source.length, .stand_in = word->stand_ins[i]};
    }
    size_t end = trial->piece_count;
    word->write ? word->write(scope) : expand_one(scope, word->rules);
    for (size_t i = first; i < end; i++) trial->pieces[i].end = trial->source.length;
}

void expand(struct scope scope, const char *text) {
    while (*text) {
        if (*text != '$') {
            emit_character(scope.generator, *text++);
            continue;
        }
        size_t length = strspn(++text, "abcdefghijklmnopqrstuvwxyz");
        write_word(scope, find_word(text, length));
        text += length;
    }
}

// ---- Rules ----

static void take_buffer(struct scope *scope, unsigned buffer) {
    const struct generator *generator = scope->generator;
    scope->object = buffer;
    scope->type = generator->records[buffer];
    scope->address = generator->owners[buffer] ? generator->owners[buffer] : random_address(scope, false);
    scope->facts = (scope->facts & ~(PLANAR | OWNED)) | (generator->planar[buffer] ? PLANAR : 0) |
                   (generator->owners[buffer] ? OWNED : 0);
}

static void take_subject(struct scope *scope, enum subject subject) {
    const struct generator *generator = scope->generator;
    scope->subject = subject;
    switch (subject) {
    case ANY_TYPE: scope->type = random_type(scope); break;
    case A_WORD:
        scope->type = (struct type){random_type(scope).element, 1};
        if (scope->type.element < INT) scope->type.element = UINT;
        break;
    case A_FIELD:
        scope->object = below(scope, generator->leaf_count);
        scope->type = generator->leaves[scope->object].type;
        break;
    case AN_INPUT:
        take_buffer(scope, INPUT_0 + below(scope, scope->facts & UNIFORM && scope->facts & ALIASES ? 2 : 3));
        break;
    case AN_OUTPUT: take_buffer(scope, OUTPUT_0 + below(scope, 2)); break;
    case A_VARIABLE:
        scope->object = below(scope, scope->variable_count);
        scope->type = generator->variables[scope->object];
        break;
    default: scope->type = generator->types[subject];
    }
}

// Leaves the scope as it was if the rule does not apply.
static bool apply_rule(struct scope *scope, const struct rule *rule) {
    struct scope inner = *scope;
    if (rule->subject == A_FIELD && !inner.generator->leaf_count) return false;
    if (rule->subject) take_subject(&inner, rule->subject);
    if (rule->component) inner.type.lanes = 1;
    uint64_t facts = inner.facts | facts_of_type(inner.type);
    if (inner.depth > 0) facts |= DEEP;
    if (inner.nesting > 0 && inner.generator->statements_left > 0) facts |= ROOM;
    if (rule->needs & ~facts || rule->unless & facts) return false;

    if (rule->grants & ~facts & DIVERGENT) inner.facts &= ~(IN_LOOP | HAS_LABEL | MAY_RETURN);
    inner.facts |= rule->grants;
    inner.depth -= !!(rule->needs & DEEP);
    inner.id = ++inner.generator->next_id;
    *scope = inner;
    return true;
}

const char *choose_rule(struct scope *scope, const struct rule *rules) {
    unsigned total = rules->weight;
    for (const struct rule *rule = rules + 1; rule->weight; rule++) total += rule->weight;
    for (;;) {
        const struct rule *rule = rules;
        for (unsigned ticket = below(scope, total); ticket >= rule->weight; rule++) ticket -= rule->weight;
        if (apply_rule(scope, rule)) return rule->text;
    }
}

void expand_one(struct scope scope, const struct rule *rules) {
    const char *text = choose_rule(&scope, rules);
    expand(scope, text);
}

void expand_each(struct scope scope, const struct rule *rules) {
    for (const struct rule *rule = rules; rule->weight; rule++) {
        struct scope inner = scope;
        if (chance(&scope, rule->weight) && apply_rule(&inner, rule)) expand(inner, rule->text);
    }
}
