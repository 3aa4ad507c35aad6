// Computes the built-ins that take a mask: any, all, select, bitselect, shuffle and shuffle2.
#include "compiler/lower/builtins/family.h"

static LLVMValueRef reduce_signs(const struct body *body, LLVMOpcode opcode) {
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef mask = body->arguments[0];
    LLVMValueRef result = build_get_lane(builder, mask, 0);
    for (unsigned lane = 1; lane < component_count(LLVMTypeOf(mask)); lane++)
        result = LLVMBuildBinOp(builder, opcode, result, build_get_lane(builder, mask, lane), "");
    return LLVMBuildZExt(builder, build_sign_test(builder, result), integer_type(body->job, 32), "");
}

static LLVMValueRef build_any(const struct body *body) { return reduce_signs(body, LLVMOr); }
static LLVMValueRef build_all(const struct body *body) { return reduce_signs(body, LLVMAnd); }

static LLVMValueRef build_select(const struct body *body) {
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef mask = body->arguments[2];
    bool is_scalar = component_count(LLVMTypeOf(mask)) == 1;
    LLVMValueRef chosen = is_scalar ? LLVMBuildIsNotNull(builder, mask, "") : build_sign_test(builder, mask);
    return LLVMBuildSelect(builder, chosen, body->arguments[1], body->arguments[0], "");
}

static LLVMValueRef build_bitselect(const struct body *body) {
    LLVMBuilderRef builder = body->builder;
    LLVMTypeRef type = LLVMTypeOf(body->arguments[0]);
    LLVMValueRef if_clear = LLVMBuildBitCast(builder, body->arguments[0], integers_like(type), "");
    LLVMValueRef if_set = LLVMBuildBitCast(builder, body->arguments[1], integers_like(type), "");
    LLVMValueRef mask = LLVMBuildBitCast(builder, body->arguments[2], integers_like(type), "");
    if_clear = LLVMBuildAnd(builder, if_clear, LLVMBuildNot(builder, mask, ""), "");
    if_set = LLVMBuildAnd(builder, if_set, mask, "");
    return LLVMBuildBitCast(builder, LLVMBuildOr(builder, if_clear, if_set, ""), type, "");
}

// The lane that `index` names in the one or two vectors that come before the mask. Its higher bits are ignored.
static LLVMValueRef pick_lane(const struct body *body, LLVMValueRef index) {
    LLVMBuilderRef builder = body->builder;
    LLVMTypeRef type = LLVMTypeOf(index);
    unsigned width = body->signature->parameters[0].width;
    LLVMValueRef lane = LLVMBuildAnd(builder, index, integer_constant(type, width - 1), "");
    LLVMValueRef first = LLVMBuildExtractElement(builder, body->arguments[0], lane, "");
    if (body->signature->count == 2) return first;
    LLVMValueRef second = LLVMBuildExtractElement(builder, body->arguments[1], lane, "");
    LLVMValueRef half = LLVMBuildAnd(builder, index, integer_constant(type, width), "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, half, ""), first, second, "");
}

// With a constant mask, the optimiser makes one vector shuffle of this.
static LLVMValueRef build_shuffle(const struct body *body) {
    LLVMValueRef mask = body->arguments[body->signature->count - 1];
    unsigned width = component_count(LLVMTypeOf(mask));
    LLVMValueRef result = LLVMGetPoison(with_components(scalar_of(LLVMTypeOf(body->arguments[0])), width));
    for (unsigned lane = 0; lane < width; lane++)
        result =
            build_set_lane(body->builder, result, lane, pick_lane(body, build_get_lane(body->builder, mask, lane)));
    return result;
}

static bool same_widths(const struct signature *signature) {
    return signature->parameters[0].width == signature->parameters[2].width;
}
static bool power_of_two_width(const struct signature *signature) {
    return signature->parameters[0].width > 1 && is_power_of_two(signature->parameters[0].width);
}

static const struct selection {
    const char *name, *pattern;
    bool (*widths_fit)(const struct signature *signature); // null if the pattern says it all
    LLVMValueRef (*build)(const struct body *body);
} SELECTIONS[] = {
    {"any", "I", NULL, build_any},
    {"all", "I", NULL, build_all},
    {"select", "x=I", same_widths, build_select},
    {"bitselect", "x==", NULL, build_bitselect},
    {"shuffle", "xI", power_of_two_width, build_shuffle},
    {"shuffle2", "x=I", power_of_two_width, build_shuffle},
};

static const struct selection *find(const struct signature *signature) {
    for (const struct selection *selection = SELECTIONS; selection < SELECTIONS + COUNT_OF(SELECTIONS); selection++)
        if (strcmp(signature->name, selection->name) == 0 && signature_fits(signature, selection->pattern))
            return !selection->widths_fit || selection->widths_fit(signature) ? selection : NULL;
    return NULL;
}

static bool has(const struct signature *signature) { return find(signature); }
static LLVMValueRef build(const struct body *body) { return find(body->signature)->build(body); }

const struct family selection_family = {has, build};
