// Finds a built-in function by its name, and has those that are not operations on numbers, images or groups.
#include "fuzz/reference/evaluate.h"

#include <stdlib.h>
#include <string.h>

static size_t local_id(const struct group *group, unsigned item, unsigned axis) {
    for (unsigned lower = 0; lower < axis; lower++) item /= group->size[lower];
    return item % group->size[axis];
}

static struct value query_work_item(const struct call *call) {
    // clang-format off
    static const char *const names[] = {
        "global_id", "local_id", "group_id", "global_size", "local_size", "global_offset", "local_linear_id",
        "sub_group_local_id", "sub_group_id", "sub_group_size", "max_sub_group_size", "num_sub_groups",
    };
    // clang-format on
    size_t query = 0;
    while (strcmp(call->suffix, names[query]))
        if (++query == COUNT_OF(names)) give_up("'%s' is unknown", call->name);
    const struct group *group = call->group;
    const struct range *range = group->range;
    struct value result = make_value(group, number_type(strstr(call->suffix, "sub_group") ? UINT : ULONG, 1));
    FOR_EACH_IN (item, call->mask) {
        unsigned axis = call->count ? get(call->arguments[0], item, 0).bits : 0, width = group->sub_group_size;
        size_t id = local_id(group, item, axis), lane = item % width;
        size_t answers[COUNT_OF(names)] = {
            range->offset[axis] + group->id[axis] * group->enqueued_size[axis] + id,
            id,
            group->id[axis],
            range->global[axis],
            group->size[axis],
            range->offset[axis],
            item,
            lane,
            item / width,
            min_size(width, group->item_count - (item - lane)),
            width,
            divide_up(group->item_count, width),
        };
        put(result, item, 0, (union number){answers[query]});
    }
    return result;
}

static struct value convert(const struct call *call) {
    static const char *const roundings[] = {[TO_NEAREST] = "_rte", "_rtz", "_rtp", "_rtn"};
    const char *modes;
    struct value from = call->arguments[0], result = make_value(call->group, read_number_type(call->suffix, &modes));
    struct conversion conversion = {.saturates = strstr(modes, "_sat")};
    for (enum rounding rounding = TO_NEAREST; rounding <= DOWNWARD; rounding++)
        if (strstr(modes, roundings[rounding])) conversion.rounding = rounding;
    FOR_EACH_IN (item, call->mask)
        for (unsigned lane = 0; lane < result.type->lanes; lane++)
            put(result, item, lane,
                convert_number(get(from, item, lane), from.type->element, result.type->element, conversion));
    return result;
}

static struct value reinterpret(const struct call *call) {
    struct value result = call->arguments[0];
    result.type = read_number_type(call->suffix, &(const char *){NULL});
    return result;
}

static struct value test_signs(const struct call *call) {
    struct value vector = call->arguments[0], result = make_value(call->group, number_type(INT, 1));
    unsigned needed = strcmp(call->name, "any") ? vector.type->lanes : 1;
    FOR_EACH_IN (item, call->mask) {
        unsigned count = 0;
        for (unsigned lane = 0; lane < vector.type->lanes; lane++) count += get(vector, item, lane).integer < 0;
        put(result, item, 0, (union number){count >= needed});
    }
    return result;
}

static struct value select_by_third(const struct call *call) {
    return select_lanes(call->group, call->arguments[0], call->arguments[1], call->arguments[2], call->mask);
}

// The last two arguments are the index and the pointer.
static struct value access_vector(const struct call *call) {
    struct value index = call->arguments[call->count - 2], pointer = call->arguments[call->count - 1];
    const struct data_type *type = number_type(pointer.type->target->element, strtoul(call->suffix, NULL, 10));
    struct value place = {type, .addresses = allocate(call->group->item_count * sizeof(char *))};
    FOR_EACH_IN (item, call->mask)
        place.addresses[item] =
            get_pointer(pointer, item) + get(index, item, 0).bits * type->lanes * element_size(type->element);
    if (call->count == 3) assign(place, call->arguments[0], call->mask);
    return place;
}

static struct value update_atomically(const struct call *call) {
    static const struct {
        const char *name;
        enum operation operation;
    } atomics[] = {{"add", ADD}, {"sub", SUBTRACT}, {"inc", ADD}, {"min", MIN}, {"max", MAX},
                   {"and", AND}, {"or", OR},        {"xor", XOR}, {"cmpxchg"}};
    size_t which = 0;
    while (strcmp(call->suffix, atomics[which].name))
        if (++which == COUNT_OF(atomics)) give_up("'%s' is unknown", call->name);
    struct value result = make_value(call->group, call->arguments[0].type->target);
    enum element element = result.type->element;
    FOR_EACH_IN (item, call->mask) {
        char *address = get_pointer(call->arguments[0], item);
        union number numbers[3] = {load_number(address, element), {1}};
        for (unsigned i = 1; i < call->count; i++) numbers[i] = get(call->arguments[i], item, 0);
        put(result, item, 0, numbers[0]);
        if (atomics[which].operation)
            store_number(address, element, compute(atomics[which].operation, element, numbers));
        else if (numbers[0].bits == numbers[1].bits)
            store_number(address, element, numbers[2]);
    }
    return result;
}

struct value call_built_in(struct call *call) {
    static const struct {
        const char *prefix;
        struct value (*call)(const struct call *call);
    } families[] = {
        {"get_image_", query_image},
        {"get_", query_work_item},
        {"convert_", convert},
        {"as_", reinterpret},
        {"any", test_signs},
        {"all", test_signs},
        {"select", select_by_third},
        {"vload", access_vector},
        {"vstore", access_vector},
        {"atomic_", update_atomically},
        {"barrier", barrier},
        {"sub_group_", call_sub_group_function},
        {"work_group_", call_work_group_function},
        {"read_image", read_image},
        {"write_image", write_image},
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        size_t length = strlen(families[i].prefix);
        if (strncmp(call->name, families[i].prefix, length)) continue;
        call->suffix = call->name + length;
        return families[i].call(call);
    }
    give_up("'%s' is unknown", call->name);
}
