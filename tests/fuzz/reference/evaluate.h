// The state of a running work-group, and the values of its work-items.
#pragma once

#include "fuzz/reference/syntax.h"

// ---- Masks ----

enum { MASK_WORDS = MAX_GROUP_SIZE / 64 };

// A set of work-items, by their local linear ids.
struct mask {
    uint64_t words[MASK_WORDS];
};

static inline bool has_item(struct mask mask, unsigned item) { return mask.words[item / 64] >> item % 64 & 1; }
static inline void add_item(struct mask *mask, unsigned item) { mask->words[item / 64] |= (uint64_t)1 << item % 64; }

static inline unsigned next_item(const struct mask *mask, unsigned from) {
    for (; from < MAX_GROUP_SIZE; from = (from | 63) + 1) {
        uint64_t rest = mask->words[from / 64] >> from % 64;
        if (rest) return from + __builtin_ctzll(rest);
    }
    return MAX_GROUP_SIZE;
}

#define FOR_EACH_IN(item, mask)                                                                                        \
    for (unsigned(item) = next_item(&(mask), 0); (item) < MAX_GROUP_SIZE; (item) = next_item(&(mask), (item) + 1))

static inline bool is_empty(struct mask mask) { return next_item(&mask, 0) == MAX_GROUP_SIZE; }

static inline struct mask unite(struct mask a, struct mask b) {
    for (unsigned i = 0; i < MASK_WORDS; i++) a.words[i] |= b.words[i];
    return a;
}

static inline struct mask without(struct mask a, struct mask b) {
    for (unsigned i = 0; i < MASK_WORDS; i++) a.words[i] &= ~b.words[i];
    return a;
}

// ---- Values ----

// Each work-item's bytes: at even distances, or else wherever `addresses` says. A variable's value is the variable
// itself, so values serve as places too.
struct value {
    const struct data_type *type;
    char *start;
    size_t stride;
    char **addresses;
};

static inline char *address_of(struct value value, unsigned item) {
    return value.addresses ? value.addresses[item] : value.start + item * value.stride;
}

// A scalar is the same in every lane.
static inline union number get(struct value value, unsigned item, unsigned lane) {
    enum element element = value.type->element;
    return load_number(address_of(value, item) + (value.type->lanes > 1 ? lane * element_size(element) : 0), element);
}

static inline void put(struct value value, unsigned item, unsigned lane, union number number) {
    store_number(address_of(value, item) + lane * element_size(value.type->element), value.type->element, number);
}

static inline char *get_pointer(struct value value, unsigned item) { return (char *)get(value, item, 0).bits; }

// ---- Running ----

struct group {
    const struct range *range;
    size_t id[3], size[3], enqueued_size[3];
    unsigned item_count, sub_group_size;
    struct mask all;
};

// One call of a function.
struct frame {
    const struct group *group;
    char *variables;
    struct value result;
    struct mask *waiting;          // at each label, for the code before it to end
    struct mask broken, continued; // in the nearest loop or switch
};

struct call {
    const struct group *group;
    struct mask mask;
    const char *name;
    const char *suffix; // what follows the part of the name by which the function was found
    struct value arguments[MAX_PARAMETERS];
    unsigned count;
};

// run.c
struct value call_function(const struct function *function, const struct call *call);

// expressions.c. An expression is evaluated even under an empty mask, for its type.
struct value evaluate(const struct frame *frame, const struct node *node, struct mask mask);
struct value make_value(const struct group *group, const struct data_type *type);
void assign(struct value place, struct value value, struct mask mask);
struct mask where_true(struct value value, struct mask mask);
struct value apply(const struct group *group, enum operation operation, const struct value *operands, unsigned count,
                   struct mask mask);
struct value select_lanes(const struct group *group, struct value if_false, struct value if_true,
                          struct value condition, struct mask mask);

// builtins.c
struct value call_built_in(struct call *call);

// groups.c. The suffix follows `sub_group_` or `work_group_`.
struct value call_sub_group_function(const struct call *call), call_work_group_function(const struct call *call);
struct value barrier(const struct call *call);

// images.c
struct value read_image(const struct call *call), write_image(const struct call *call);
struct value query_image(const struct call *call);
