// Evaluates an expression for all the work-items of a mask.
#include "fuzz/reference/evaluate.h"

#include <string.h>

struct value make_value(const struct group *group, const struct data_type *type) {
    return (struct value){type, allocate(group->item_count * type->size), type->size};
}

static bool is_true(struct value value, unsigned item) {
    union number number = get(value, item, 0);
    return is_real(value.type->element) ? number.real != 0 : number.bits != 0;
}

struct mask where_true(struct value value, struct mask mask) {
    struct mask result = {0};
    FOR_EACH_IN (item, mask)
        if (is_true(value, item)) add_item(&result, item);
    return result;
}

static union number get_as(struct value value, unsigned item, unsigned lane, enum element element) {
    union number number = get(value, item, lane);
    enum element from = value.type->element;
    return from == element ? number : convert_number(number, from, element, (struct conversion){0});
}

void assign(struct value place, struct value value, struct mask mask) {
    const struct data_type *type = place.type;
    FOR_EACH_IN (item, mask) {
        if (type->kind == STRUCT_TYPE)
            memmove(address_of(place, item), address_of(value, item), type->size);
        else if (type->kind == BOOL_TYPE)
            put(place, item, 0, (union number){is_true(value, item)});
        else
            for (unsigned lane = 0; lane < type->lanes; lane++)
                put(place, item, lane, get_as(value, item, lane, type->element));
    }
}

static struct value copy_as(const struct group *group, struct value value, const struct data_type *type,
                            struct mask mask) {
    struct value copy = make_value(group, type);
    assign(copy, value, mask);
    return copy;
}

// ---- Operators ----

static const struct data_type *promoted(const struct data_type *type) {
    return type->lanes == 1 && type->element < INT ? number_type(INT, 1) : type;
}

static const struct data_type *common_type(const struct data_type *a, const struct data_type *b) {
    if (a->lanes != b->lanes) return a->lanes > 1 ? a : b;
    return a->element >= b->element ? a : b;
}

static const struct data_type *operand_type(enum operation operation, const struct value *operands, unsigned count) {
    const struct data_type *type = operands[0].type;
    if (operation != SHIFT_LEFT && operation != SHIFT_RIGHT)
        for (unsigned i = 1; i < count; i++) type = common_type(type, operands[i].type);
    return operation < MIN ? promoted(type) : type;
}

static const struct data_type *result_type(enum operation operation, const struct data_type *type) {
    if (operation == ABS || operation == ABS_DIFF) return number_type(type->element | 1, type->lanes);
    if (!is_test(operation)) return type;
    if (type->lanes == 1 || type->element == FLOAT) return number_type(INT, type->lanes);
    return number_type(type->element == DOUBLE ? LONG : type->element & ~1, type->lanes);
}

static struct value move_pointer(const struct group *group, enum operation operation, struct value pointer,
                                 struct value distance, struct mask mask) {
    struct value result = make_value(group, pointer.type);
    uint64_t step = operation == ADD ? pointer.type->target->size : -pointer.type->target->size;
    FOR_EACH_IN (item, mask)
        put(result, item, 0, (union number){get(pointer, item, 0).bits + get(distance, item, 0).bits * step});
    return result;
}

struct value apply(const struct group *group, enum operation operation, const struct value *operands, unsigned count,
                   struct mask mask) {
    if (operands[0].type->kind == POINTER_TYPE && count == 2 && !is_test(operation))
        return move_pointer(group, operation, operands[0], operands[1], mask);
    const struct data_type *type = operand_type(operation, operands, count);
    struct value result = make_value(group, result_type(operation, type));
    FOR_EACH_IN (item, mask) {
        for (unsigned lane = 0; lane < type->lanes; lane++) {
            union number numbers[3] = {0};
            for (unsigned i = 0; i < count; i++) numbers[i] = get_as(operands[i], item, lane, type->element);
            union number number = compute(operation, type->element, numbers);
            if (is_test(operation) && type->lanes > 1) number.bits = -number.bits;
            put(result, item, lane, number);
        }
    }
    return result;
}

struct value select_lanes(const struct group *group, struct value if_false, struct value if_true,
                          struct value condition, struct mask mask) {
    const struct data_type *type = if_true.type;
    struct value result = make_value(group, type);
    FOR_EACH_IN (item, mask) {
        for (unsigned lane = 0; lane < type->lanes; lane++) {
            uint64_t bits = get(condition, item, lane).bits;
            if (type->lanes > 1) bits >>= 8 * element_size(type->element) - 1;
            put(result, item, lane, get(bits ? if_true : if_false, item, lane));
        }
    }
    return result;
}

// ---- Places ----

static struct value evaluate_place(const struct frame *frame, const struct node *node, struct mask mask);

static struct value take_address(const struct group *group, struct value place, const struct data_type *target,
                                 struct mask mask) {
    struct value pointer = make_value(group, pointer_to(target));
    FOR_EACH_IN (item, mask) put(pointer, item, 0, (union number){(uintptr_t)address_of(place, item)});
    return pointer;
}

static struct value part_of(const struct group *group, struct value whole, const struct data_type *type, size_t offset,
                            struct mask mask) {
    if (!whole.addresses) return (struct value){type, whole.start + offset, whole.stride};
    struct value part = {type, .addresses = allocate(group->item_count * sizeof(char *))};
    FOR_EACH_IN (item, mask) part.addresses[item] = whole.addresses[item] + offset;
    return part;
}

// Several lanes are a copy, which cannot be assigned.
static struct value swizzle(const struct group *group, struct value vector, const char *name, struct mask mask) {
    const char *digits = *name == 's' ? "0123456789abcdef" : "xyzw";
    name += *name == 's';
    unsigned lanes[16] = {0}, count = strlen(name);
    for (unsigned i = 0; i < count; i++) lanes[i] = strchr(digits, name[i]) - digits;
    const struct data_type *type = number_type(vector.type->element, count);
    if (count == 1) return part_of(group, vector, type, lanes[0] * type->size, mask);
    struct value result = make_value(group, type);
    FOR_EACH_IN (item, mask)
        for (unsigned i = 0; i < count; i++) put(result, item, i, get(vector, item, lanes[i]));
    return result;
}

static struct value evaluate_member(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value whole = evaluate(frame, node->operands[0], mask);
    if (whole.type->kind != STRUCT_TYPE) return swizzle(frame->group, whole, node->name, mask);
    const struct field *field = whole.type->fields;
    while (strcmp(field->name, node->name)) field = field->next;
    return part_of(frame->group, whole, field->type, field->offset, mask);
}

// ---- Expressions ----

static struct value evaluate_operator(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value operands[2] = {evaluate(frame, node->operands[0], mask)};
    if (node->operands[1]) operands[1] = evaluate(frame, node->operands[1], mask);
    return apply(frame->group, node->operation, operands, node->operands[1] ? 2 : 1, mask);
}

static struct value evaluate_assignment(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value value = evaluate(frame, node->operands[1], mask), place = evaluate(frame, node->operands[0], mask);
    struct value result = node->kind == POSTFIX ? copy_as(frame->group, place, place.type, mask) : place;
    if (node->operation) value = apply(frame->group, node->operation, (struct value[]){place, value}, 2, mask);
    assign(place, value, mask);
    return result;
}

static struct value evaluate_logical(const struct frame *frame, const struct node *node, struct mask mask) {
    struct mask left = where_true(evaluate(frame, node->operands[0], mask), mask);
    struct mask undecided = node->kind == LOGICAL_AND ? left : without(mask, left);
    struct mask right = where_true(evaluate(frame, node->operands[1], undecided), undecided);
    struct mask holds = unite(without(left, undecided), right);
    struct value result = make_value(frame->group, number_type(INT, 1));
    FOR_EACH_IN (item, mask) put(result, item, 0, (union number){has_item(holds, item)});
    return result;
}

static struct value evaluate_conditional(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value condition = evaluate(frame, node->operands[0], mask);
    bool by_lanes = condition.type->lanes > 1;
    struct mask taken = by_lanes ? mask : where_true(condition, mask), others = by_lanes ? mask : without(mask, taken);
    struct value if_true = evaluate(frame, node->operands[1], taken);
    struct value if_false = evaluate(frame, node->operands[2], others);
    if (by_lanes) return select_lanes(frame->group, if_false, if_true, condition, mask);
    struct value result = copy_as(frame->group, if_true, promoted(common_type(if_true.type, if_false.type)), taken);
    assign(result, if_false, others);
    return result;
}

static struct value evaluate_vector(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value result = make_value(frame->group, node->type);
    enum element element = node->type->element;
    size_t offset = 0;
    for (const struct node *each = node->operands[0]; each; each = each->next) {
        struct value part = evaluate(frame, each, mask);
        assign(part_of(frame->group, result, number_type(element, part.type->lanes), offset, mask), part, mask);
        offset += part.type->lanes * element_size(element);
    }
    return result;
}

static struct value evaluate_call(const struct frame *frame, const struct node *node, struct mask mask) {
    struct call call = {frame->group, mask, node->name};
    for (const struct node *each = node->operands[0]; each; each = each->next)
        call.arguments[call.count++] = evaluate(frame, each, mask);
    if (node->callee) return call_function(node->callee, &call);
    if (!node->operation || !call.count) return call_built_in(&call);
    return apply(frame->group, node->operation, call.arguments, call.count, mask);
}

static struct value evaluate_place(const struct frame *frame, const struct node *node, struct mask mask) {
    const struct group *group = frame->group;
    switch (node->kind) {
    case CONSTANT: return (struct value){node->type, node->constant};
    case VARIABLE:
        return (struct value){node->type, frame->variables + node->offset * group->item_count,
                              node->is_local ? 0 : node->type->size};
    case OPERATOR: return evaluate_operator(frame, node, mask);
    case ASSIGNMENT:
    case POSTFIX: return evaluate_assignment(frame, node, mask);
    case LOGICAL_AND:
    case LOGICAL_OR: return evaluate_logical(frame, node, mask);
    case CONDITIONAL: return evaluate_conditional(frame, node, mask);
    case COMMA: evaluate(frame, node->operands[0], mask); return evaluate(frame, node->operands[1], mask);
    case VECTOR_PARTS: return evaluate_vector(frame, node, mask);
    case MEMBER: return evaluate_member(frame, node, mask);
    case CAST: {
        struct value value = evaluate(frame, node->operands[0], mask);
        return value.type == node->type ? value : copy_as(group, value, node->type, mask);
    }
    case DEREFERENCE: {
        struct value pointer = evaluate(frame, node->operands[0], mask);
        struct value place = {pointer.type->target, .addresses = allocate(group->item_count * sizeof(char *))};
        FOR_EACH_IN (item, mask) place.addresses[item] = get_pointer(pointer, item);
        return place;
    }
    case ADDRESS: {
        struct value place = evaluate_place(frame, node->operands[0], mask);
        return take_address(group, place, place.type, mask);
    }
    default: return evaluate_call(frame, node, mask);
    }
}

struct value evaluate(const struct frame *frame, const struct node *node, struct mask mask) {
    struct value value = evaluate_place(frame, node, mask);
    return value.type->kind == ARRAY_TYPE ? take_address(frame->group, value, value.type->target, mask) : value;
}
