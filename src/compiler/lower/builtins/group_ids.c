// Computes a work-item's place among the sub-groups from the work-item functions, so that the launch's facts fold in.
#include "compiler/ir/dialect.h"
#include "compiler/lower/builtins/group.h"

// `dimension` is null for a function that takes none.
static LLVMValueRef ask(const struct body *body, const char *symbol, LLVMValueRef dimension) {
    struct job *job = body->job;
    LLVMTypeRef narrow = integer_type(job, 32);
    LLVMTypeRef type = LLVMFunctionType(integer_type(job, 64), &narrow, dimension != NULL, false);
    LLVMValueRef function = LLVMGetNamedFunction(job->module, symbol) ?: LLVMAddFunction(job->module, symbol, type);
    return LLVMBuildTrunc(body->builder, build_call_to(job, function, &dimension, dimension != NULL), narrow, "");
}

static LLVMValueRef build_volume(const struct body *body, const char *symbol) {
    LLVMValueRef volume = integer(body->job, 32, 1);
    for (unsigned d = 0; d < 3; d++)
        volume = LLVMBuildNUWMul(body->builder, volume, ask(body, symbol, integer(body->job, 32, d)), "");
    return volume;
}

static LLVMValueRef count_sub_groups(const struct body *body, LLVMValueRef items) {
    LLVMValueRef spare = integer(body->job, 32, body->job->target->sub_group_size - 1);
    return LLVMBuildUDiv(body->builder, LLVMBuildNUWAdd(body->builder, items, spare, ""),
                         build_max_sub_group_size(body), "");
}

LLVMValueRef build_item_number(const struct body *body) { return ask(body, "_Z19get_local_linear_idv", NULL); }

LLVMValueRef build_group_extent(const struct body *body, unsigned dimension) {
    return ask(body, "_Z14get_local_sizej", integer(body->job, 32, dimension));
}

LLVMValueRef build_group_size(const struct body *body) { return build_volume(body, "_Z14get_local_sizej"); }

LLVMValueRef build_max_sub_group_size(const struct body *body) {
    return integer(body->job, 32, body->job->target->sub_group_size);
}

LLVMValueRef build_lane(const struct body *body) {
    return LLVMBuildURem(body->builder, build_item_number(body), build_max_sub_group_size(body), "");
}

LLVMValueRef build_sub_group_id(const struct body *body) {
    LLVMValueRef id = LLVMBuildUDiv(body->builder, build_item_number(body), build_max_sub_group_size(body), "");
    set_metadata(body->job, id, METADATA_UNIFORM, NULL, 0);
    return id;
}

// In this form it is a constant for a group of whole sub-groups.
LLVMValueRef build_sub_group_size(const struct body *body) {
    LLVMBuilderRef builder = body->builder;
    LLVMValueRef items = build_group_size(body), most = build_max_sub_group_size(body);
    LLVMValueRef rest = LLVMBuildURem(builder, items, most, "");
    LLVMValueRef is_last =
        LLVMBuildICmp(builder, LLVMIntEQ, build_sub_group_id(body), LLVMBuildUDiv(builder, items, most, ""), "");
    return LLVMBuildSelect(builder, LLVMBuildAnd(builder, is_last, LLVMBuildIsNotNull(builder, rest, ""), ""), rest,
                           most, "");
}

LLVMValueRef build_sub_group_count(const struct body *body) { return count_sub_groups(body, build_group_size(body)); }

LLVMValueRef build_enqueued_sub_group_count(const struct body *body) {
    return count_sub_groups(body, build_volume(body, "_Z23get_enqueued_local_sizej"));
}
