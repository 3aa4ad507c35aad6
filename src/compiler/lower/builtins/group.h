// What the sub-group and work-group functions share.
#pragma once

#include "compiler/ir/exchange.h"
#include "compiler/lower/builtins/family.h"

// ---- group_ids.c: each is an i32. A sub-group is a run of consecutive linear ids ----

LLVMValueRef build_item_number(const struct body *body);
LLVMValueRef build_group_extent(const struct body *body, unsigned dimension);
LLVMValueRef build_group_size(const struct body *body);

LLVMValueRef build_lane(const struct body *body);
LLVMValueRef build_sub_group_id(const struct body *body);
LLVMValueRef build_sub_group_size(const struct body *body);
LLVMValueRef build_max_sub_group_size(const struct body *body);
LLVMValueRef build_sub_group_count(const struct body *body);
LLVMValueRef build_enqueued_sub_group_count(const struct body *body);

// ---- group_arithmetic.c: reductions and scans ----

bool is_group_arithmetic(const struct signature *signature);
LLVMValueRef build_group_arithmetic(const struct body *body);

// ---- group_collectives.c ----

// Carries a reduction or scan of whole sub-groups on through the work-group.
LLVMValueRef build_collective(const struct body *body, struct exchange exchange);

LLVMValueRef build_work_group_broadcast(const struct body *body);
LLVMValueRef build_work_group_any(const struct body *body);
LLVMValueRef build_work_group_all(const struct body *body);

// 1 or 0, as an i32.
static inline LLVMValueRef build_truth(const struct body *body, LLVMValueRef condition) {
    return LLVMBuildZExt(body->builder, condition, integer_type(body->job, 32), "");
}

static inline LLVMValueRef build_is_true(const struct body *body, LLVMValueRef value) {
    return build_truth(body, LLVMBuildIsNotNull(body->builder, value, ""));
}
