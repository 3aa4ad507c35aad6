#include "fuzz/data.h"

#include "support/random.h"

#include <inttypes.h>
#include <math.h>

static union number random_number(enum element element, uint64_t *random) {
    static const double specials[] = {0.0, -0.0, 1e-40, -1e30, INFINITY, NAN};
    uint64_t bits = random_bits(random);
    if (!is_real(element)) return (union number){random_bits(random) >> (bits % 4 ? 0 : 61)};
    return (union number){.real =
                              bits % 64 ? (int16_t)(bits >> 8) / 1000.0 : specials[(bits >> 8) % COUNT_OF(specials)]};
}

static void fill(char *data, const struct data_type *type, uint64_t *random) {
    for (const struct field *field = type->fields; field; field = field->next)
        fill(data + field->offset, field->type, random);
    for (size_t at = 0; type->kind == ARRAY_TYPE && at < type->size; at += type->target->size)
        fill(data + at, type->target, random);
    for (unsigned lane = 0; lane < type->lanes; lane++)
        store_number(data + lane * element_size(type->element), type->element, random_number(type->element, random));
}

void fill_randomly(char *data, size_t count, const struct data_type *type, uint64_t seed) {
    for (size_t i = 0; i < count; i++) fill(data + i * type->size, type, &seed);
}

static bool numbers_differ(const char *got, const char *expected, enum element element, struct text *description) {
    union number ours = load_number(got, element), theirs = load_number(expected, element);
    if (ours.bits == theirs.bits || (is_real(element) && isnan(ours.real) && isnan(theirs.real))) return false;
    if (is_real(element))
        text_printf(description, " = %a, not %a", ours.real, theirs.real);
    else
        text_printf(description, " = %#" PRIx64 ", not %#" PRIx64, ours.bits, theirs.bits);
    return true;
}

static bool differs(const char *got, const char *expected, const struct data_type *type, struct text *description) {
    for (const struct field *field = type->fields; field; field = field->next) {
        if (!differs(got + field->offset, expected + field->offset, field->type, description)) continue;
        text_printf(description, ", in %s", field->name);
        return true;
    }
    for (size_t at = 0; type->kind == ARRAY_TYPE && at < type->size; at += type->target->size)
        if (differs(got + at, expected + at, type->target, description)) return true;
    for (size_t lane = 0, size = element_size(type->element); lane < type->lanes; lane++)
        if (numbers_differ(got + lane * size, expected + lane * size, type->element, description)) return true;
    return false;
}

size_t find_difference(const char *got, const char *expected, size_t count, const struct data_type *type,
                       struct text *description) {
    size_t i = 0;
    while (i < count && !differs(got + i * type->size, expected + i * type->size, type, description)) i++;
    return i;
}
