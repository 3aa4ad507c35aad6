// Sub-group and work-group functions. Each works among the active work-items of a run of consecutive ones.
#include "fuzz/reference/evaluate.h"

#include <string.h>

// A sub-group, a cluster or a work-group, as one of its work-items sees it.
struct peers {
    const struct call *call;
    unsigned first, size, item;
};

static bool is_active(struct peers peers, uint64_t lane) {
    uint64_t item = peers.first + lane;
    return lane < peers.size && item < MAX_GROUP_SIZE && has_item(peers.call->mask, item);
}

static unsigned own_lane(struct peers peers) { return peers.item - peers.first; }
static uint64_t argument(struct peers peers, unsigned index) {
    return get(peers.call->arguments[index], peers.item, 0).bits;
}
static union number number_of(struct peers peers, unsigned lane) {
    return get(peers.call->arguments[0], peers.first + lane, 0);
}

static unsigned first_lane(struct peers peers) {
    unsigned lane = 0;
    while (!is_active(peers, lane)) lane++;
    return lane;
}

// ---- Votes and ballots ----

static uint64_t ballot(struct peers peers) {
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < peers.size; lane++)
        if (is_active(peers, lane) && number_of(peers, lane).bits) bits |= (uint64_t)1 << lane;
    return bits;
}

static bool anyone_votes(struct peers peers, bool vote) {
    for (unsigned lane = 0; lane < peers.size; lane++)
        if (is_active(peers, lane) && (number_of(peers, lane).bits != 0) == vote) return true;
    return false;
}

static uint64_t any(struct peers peers) { return anyone_votes(peers, true); }
static uint64_t all(struct peers peers) { return !anyone_votes(peers, false); }
static uint64_t elect(struct peers peers) { return own_lane(peers) == first_lane(peers); }

static uint64_t all_equal(struct peers peers) {
    for (unsigned lane = 0; lane < peers.size; lane++)
        if (is_active(peers, lane) && number_of(peers, lane).bits != argument(peers, 0)) return false;
    return true;
}

// No sub-group has more than 32 lanes, so the first component holds a whole ballot.
static uint64_t bits_below(struct peers peers, unsigned end) { return argument(peers, 0) & (((uint64_t)1 << end) - 1); }
static uint64_t count_all(struct peers peers) { return __builtin_popcountll(bits_below(peers, peers.size)); }
static uint64_t count_below(struct peers peers) { return __builtin_popcountll(bits_below(peers, own_lane(peers))); }
static uint64_t own_bit(struct peers peers) { return argument(peers, 0) >> own_lane(peers) & 1; }
static uint64_t count_up_to(struct peers peers) { return count_below(peers) + own_bit(peers); }
static uint64_t chosen_bit(struct peers peers) { return argument(peers, 0) >> argument(peers, 1) & 1; }
static uint64_t lowest_bit(struct peers peers) { return __builtin_ffsll(argument(peers, 0)) - 1; }
static uint64_t highest_bit(struct peers peers) { return 62 - __builtin_clzll(argument(peers, 0) << 1 | 1); }

// ---- The lanes that values come from ----

static uint64_t from_first(struct peers peers) { return first_lane(peers); }
static uint64_t from_xor(struct peers peers) { return own_lane(peers) ^ argument(peers, 1); }
static uint64_t from_below(struct peers peers) { return own_lane(peers) - argument(peers, 1); }
static uint64_t from_above(struct peers peers) { return own_lane(peers) + argument(peers, 1); }
static uint64_t from_around(struct peers peers) { return from_above(peers) % peers.size; }

// A work-group's broadcast has an index for each dimension.
static uint64_t from_index(struct peers peers) {
    uint64_t lane = 0;
    for (unsigned i = peers.call->count - 1; i > 0; i--)
        lane = lane * peers.call->group->size[i - 1] + argument(peers, i);
    return lane;
}

static const struct exchange {
    const char *name;
    uint64_t (*answer)(struct peers peers);
    enum element element;
    unsigned lanes; // zero if the answer is the lane whose value is taken
} exchanges[] = {
    {"ballot", ballot, UINT, 4},
    {"any", any, INT, 1},
    {"all", all, INT, 1},
    {"all_equal", all_equal, INT, 1},
    {"elect", elect, INT, 1},
    {"inverse_ballot", own_bit, INT, 1},
    {"ballot_bit_extract", chosen_bit, INT, 1},
    {"ballot_bit_count", count_all, UINT, 1},
    {"ballot_inclusive_scan", count_up_to, UINT, 1},
    {"ballot_exclusive_scan", count_below, UINT, 1},
    {"ballot_find_lsb", lowest_bit, UINT, 1},
    {"ballot_find_msb", highest_bit, UINT, 1},
    {"broadcast", from_index},
    {"broadcast_first", from_first},
    {"shuffle", from_index},
    {"shuffle_xor", from_xor},
    {"shuffle_up", from_below},
    {"shuffle_down", from_above},
    {"rotate", from_around},
};

static struct value exchange(const struct call *call, const struct exchange *how, unsigned size) {
    struct value from = call->arguments[0];
    struct value result = make_value(call->group, how->lanes ? number_type(how->element, how->lanes) : from.type);
    FOR_EACH_IN (item, call->mask) {
        struct peers peers = {call, item - item % size, size, item};
        uint64_t answer = how->answer(peers);
        for (unsigned lane = 0; lane < result.type->lanes; lane++) {
            union number number = {lane ? 0 : answer};
            if (!how->lanes)
                number = is_active(peers, answer) ? get(from, peers.first + answer, lane)
                                                  : arbitrary_number(from.type->element);
            put(result, item, lane, number);
        }
    }
    return result;
}

// ---- Reductions and scans ----

static enum operation find_combination(const char *name) {
    static const char *const names[] = {[ADD] = "add", [MULTIPLY] = "mul", [AND] = "and", [OR] = "or",
                                        [XOR] = "xor", [MIN] = "min",      [MAX] = "max"};
    const char *last = strrchr(name, '_') + 1;
    for (enum operation operation = ADD; operation <= MAX; operation++)
        if (names[operation] && !strcmp(names[operation], last)) return operation;
    give_up("'%s' is unknown", name);
}

static union number identity(enum operation operation, enum element element) {
    if (operation == MIN) return greatest_number(element);
    if (operation == MAX) return least_number(element);
    union number number = {.integer = operation == AND ? -1 : operation == MULTIPLY};
    return convert_number(number, INT, element, (struct conversion){0});
}

// In the order of the lanes, so reals must be such that no order rounds.
static struct value combine(const struct call *call, unsigned size) {
    struct value from = call->arguments[0], result = make_value(call->group, from.type);
    enum element element = from.type->element;
    enum operation operation = find_combination(call->name);
    bool excludes = strstr(call->name, "exclusive"), reduces = strstr(call->name, "reduce");
    for (unsigned first = 0; first < call->group->item_count; first += size) {
        struct peers peers = {call, first, size};
        union number total = identity(operation, element);
        for (unsigned lane = 0; lane < size; lane++) {
            if (!is_active(peers, lane)) continue;
            union number next = compute(operation, element, (union number[3]){total, number_of(peers, lane)});
            put(result, first + lane, 0, excludes ? total : next);
            total = next;
        }
        for (unsigned lane = 0; reduces && lane < size; lane++)
            if (is_active(peers, lane)) put(result, first + lane, 0, total);
    }
    return result;
}

// ---- Calls ----

static void require_all(const struct call *call, unsigned size) {
    struct mask absent = without(call->group->all, call->mask);
    FOR_EACH_IN (item, absent) {
        unsigned first = item - item % size;
        if (next_item(&call->mask, first) < min_size(first + size, MAX_GROUP_SIZE))
            give_up("only some work-items reach %s", call->name);
    }
}

static struct value call_among(const struct call *call, const char *name, unsigned size) {
    if (!strcmp(name, "barrier")) return make_value(call->group, number_type(INT, 1));
    for (const struct exchange *how = exchanges; how < exchanges + COUNT_OF(exchanges); how++)
        if (!strcmp(how->name, name)) return exchange(call, how, size);
    return combine(call, size);
}

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

struct value call_sub_group_function(const struct call *call) {
    const char *name = call->suffix;
    unsigned size = call->group->sub_group_size;
    if (starts_with(name, "reduce") || starts_with(name, "scan") || !strcmp(name, "broadcast") ||
        !strcmp(name, "any") || !strcmp(name, "all") || !strcmp(name, "barrier"))
        require_all(call, size);
    if (starts_with(name, "non_uniform_")) name += strlen("non_uniform_");
    if (starts_with(name, "clustered_")) size = get(call->arguments[1], 0, 0).bits;
    return call_among(call, name, size);
}

struct value call_work_group_function(const struct call *call) {
    require_all(call, call->group->item_count);
    return call_among(call, call->suffix, call->group->item_count);
}

// Work-items that run in step have nothing to wait for.
struct value barrier(const struct call *call) {
    require_all(call, call->group->item_count);
    return call_among(call, "barrier", call->group->item_count);
}
