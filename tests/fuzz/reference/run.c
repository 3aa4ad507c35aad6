// Runs statements, calls and launches. A statement takes the mask of the work-items that arrive at it, and returns
// those that reach its end. The others wait where they jumped to, and join those that arrive there.
#include "fuzz/reference/evaluate.h"

#include <string.h>

static struct mask run(struct frame *frame, const struct node *node, struct mask mask);

static bool has_waiting(const struct frame *frame, const struct node *node) {
    for (unsigned label = node->first_label; label < node->end_label; label++)
        if (!is_empty(frame->waiting[label])) return true;
    return false;
}

static struct mask jump(struct mask *destination, struct mask mask) {
    *destination = unite(*destination, mask);
    return (struct mask){0};
}

static struct mask exchange(struct mask *place, struct mask mask) {
    struct mask old = *place;
    *place = mask;
    return old;
}

// A loop may have no condition.
static struct mask test(const struct frame *frame, const struct node *condition, struct mask mask) {
    if (!condition) return mask;
    void *temporaries = allocate(0);
    mask = where_true(evaluate(frame, condition, mask), mask);
    release(temporaries);
    return mask;
}

// It is run again for those that jumped back.
static struct mask run_block(struct frame *frame, const struct node *node, struct mask mask) {
    struct mask done = {0};
    do {
        for (const struct node *each = node->operands[0]; each; each = each->next) mask = run(frame, each, mask);
        mask = jump(&done, mask);
    } while (has_waiting(frame, node));
    return done;
}

static struct mask run_if(struct frame *frame, const struct node *node, struct mask mask) {
    struct mask taken = test(frame, node->operands[0], mask), done = run(frame, node->operands[1], taken);
    return unite(done, run(frame, node->operands[2], without(mask, taken)));
}

static struct mask run_loop(struct frame *frame, const struct node *node, struct mask mask) {
    struct mask none = {0}, broken = exchange(&frame->broken, none), continued = exchange(&frame->continued, none);
    for (bool tests = node->kind != DO_LOOP; !is_empty(mask) || has_waiting(frame, node); tests = true) {
        struct mask staying = tests ? test(frame, node->operands[0], mask) : mask;
        jump(&frame->broken, without(mask, staying));
        mask = run(frame, node->operands[1], staying);
        mask = run(frame, node->operands[2], unite(mask, exchange(&frame->continued, none)));
    }
    frame->continued = continued;
    return exchange(&frame->broken, broken);
}

static struct mask run_switch(struct frame *frame, const struct node *node, struct mask mask) {
    struct mask none = {0}, broken = exchange(&frame->broken, none), *otherwise = &frame->broken;
    struct value operands[2] = {evaluate(frame, node->operands[0], mask)};
    for (const struct node *each = node->operands[2]; each; each = each->next) {
        struct mask *label = &frame->waiting[each->target->first_label];
        if (each->operands[0]) {
            operands[1] = evaluate(frame, each->operands[0], mask);
            *label = where_true(apply(frame->group, EQUAL, operands, 2, mask), mask);
            mask = without(mask, *label);
        } else {
            otherwise = label;
        }
    }
    mask = run(frame, node->operands[1], jump(otherwise, mask));
    return unite(mask, exchange(&frame->broken, broken));
}

static struct mask run_any(struct frame *frame, const struct node *node, struct mask mask) {
    switch (node->kind) {
    case BLOCK: return run_block(frame, node, mask);
    case IF: return run_if(frame, node, mask);
    case LOOP:
    case DO_LOOP: return run_loop(frame, node, mask);
    case SWITCH: return run_switch(frame, node, mask);
    case LABEL: return unite(mask, exchange(&frame->waiting[node->first_label], (struct mask){0}));
    case GOTO: return jump(&frame->waiting[node->target->first_label], mask);
    case BREAK: return jump(&frame->broken, mask);
    case CONTINUE: return jump(&frame->continued, mask);
    case RETURN:
        if (node->operands[0]) assign(frame->result, evaluate(frame, node->operands[0], mask), mask);
        return (struct mask){0};
    case DECLARATION:
        if (node->operands[1])
            assign(evaluate(frame, node->operands[0], mask), evaluate(frame, node->operands[1], mask), mask);
        return mask;
    default: evaluate(frame, node, mask); return mask;
    }
}

static struct mask run(struct frame *frame, const struct node *node, struct mask mask) {
    if (!node || (is_empty(mask) && !has_waiting(frame, node))) return mask;
    void *temporaries = allocate(0);
    mask = run_any(frame, node, mask);
    release(temporaries);
    return mask;
}

struct value call_function(const struct function *function, const struct call *call) {
    struct frame frame = {call->group, .result = make_value(call->group, function->result)};
    if (is_empty(call->mask)) return frame.result;
    size_t items = call->group->item_count, size = function->frame_size * items;
    frame.variables = memset(allocate(size), ARBITRARY_BYTE, size);
    size = function->label_count * sizeof *frame.waiting;
    frame.waiting = memset(allocate(size), 0, size);
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const struct field *parameter = &function->parameters[i];
        struct value place = {parameter->type, frame.variables + parameter->offset * items, parameter->type->size};
        assign(place, call->arguments[i], call->mask);
    }
    run(&frame, function->body, call->mask);
    release(frame.variables);
    return frame.result;
}

// ---- Launches ----

static void run_group(const struct function *kernel, struct group *group, struct call *call) {
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t size = group->enqueued_size[axis];
        group->size[axis] = min_size(size, group->range->global[axis] - group->id[axis] * size);
    }
    group->item_count = volume(group->size);
    if (group->item_count > MAX_GROUP_SIZE) give_up("a work-group is too large");
    group->all = (struct mask){0};
    for (unsigned item = 0; item < group->item_count; item++) add_item(&group->all, item);
    call->mask = group->all;
    release(call_function(kernel, call).start);
}

void interpret(const struct function *kernel, void *const *arguments, const struct range *range,
               unsigned sub_group_size) {
    struct group group = {range, .sub_group_size = sub_group_size};
    struct call call = {&group};
    for (unsigned i = 0; i < kernel->parameter_count; i++)
        call.arguments[i] = (struct value){kernel->parameters[i].type, arguments[i]};
    size_t counts[3], room = MAX_GROUP_SIZE;
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t size = group.enqueued_size[axis] = range->local[axis] ?: min_size(range->global[axis], room);
        counts[axis] = divide_up(range->global[axis], size);
        room /= size;
    }
    for (group.id[2] = 0; group.id[2] < counts[2]; group.id[2]++)
        for (group.id[1] = 0; group.id[1] < counts[1]; group.id[1]++)
            for (group.id[0] = 0; group.id[0] < counts[0]; group.id[0]++) run_group(kernel, &group, &call);
}
