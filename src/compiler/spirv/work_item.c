// Built-in variables. Each use gets a private variable that holds the results of OpenCL C's functions, which the
// optimiser then removes, so a module can do anything with the pointer.
#include "compiler/lower/builtins/signature.h"
#include "compiler/spirv/reader.h"

enum { DIMENSIONS = 3 };

static const struct built_in {
    SpvBuiltIn number;
    const char *function;
    unsigned bits, count; // a function of a dimension is called for each of the three
} BUILT_INS[] = {
    {SpvBuiltInGlobalInvocationId, "get_global_id", 64, DIMENSIONS},
    {SpvBuiltInGlobalSize, "get_global_size", 64, DIMENSIONS},
    {SpvBuiltInGlobalOffset, "get_global_offset", 64, DIMENSIONS},
    {SpvBuiltInLocalInvocationId, "get_local_id", 64, DIMENSIONS},
    {SpvBuiltInWorkgroupSize, "get_local_size", 64, DIMENSIONS},
    {SpvBuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", 64, DIMENSIONS},
    {SpvBuiltInWorkgroupId, "get_group_id", 64, DIMENSIONS},
    {SpvBuiltInNumWorkgroups, "get_num_groups", 64, DIMENSIONS},
    {SpvBuiltInGlobalLinearId, "get_global_linear_id", 64, 1},
    {SpvBuiltInLocalInvocationIndex, "get_local_linear_id", 64, 1},
    {SpvBuiltInWorkDim, "get_work_dim", 32, 1},
    {SpvBuiltInSubgroupSize, "get_sub_group_size", 32, 1},
    {SpvBuiltInSubgroupMaxSize, "get_max_sub_group_size", 32, 1},
    {SpvBuiltInNumSubgroups, "get_num_sub_groups", 32, 1},
    {SpvBuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", 32, 1},
    {SpvBuiltInSubgroupId, "get_sub_group_id", 32, 1},
    {SpvBuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", 32, 1},
    {SpvBuiltInSubgroupEqMask, "get_sub_group_eq_mask", 32, 4},
    {SpvBuiltInSubgroupGeMask, "get_sub_group_ge_mask", 32, 4},
    {SpvBuiltInSubgroupGtMask, "get_sub_group_gt_mask", 32, 4},
    {SpvBuiltInSubgroupLeMask, "get_sub_group_le_mask", 32, 4},
    {SpvBuiltInSubgroupLtMask, "get_sub_group_lt_mask", 32, 4},
};

static const struct built_in *find_built_in(struct reader *reader, uint32_t number) {
    for (size_t i = 0; i < COUNT_OF(BUILT_INS); i++)
        if (BUILT_INS[i].number == number) return &BUILT_INS[i];
    refuse(reader, "built-in variable %u is not supported", number);
}

LLVMTypeRef work_item_function_type(struct reader *reader, const char *symbol) {
    struct signature signature;
    if (!signature_parse(symbol, &signature)) return NULL;
    LLVMTypeRef dimension = integer_type(reader->job, 32);
    for (const struct built_in *built_in = BUILT_INS; built_in < BUILT_INS + COUNT_OF(BUILT_INS); built_in++) {
        if (strcmp(signature.name, built_in->function) != 0) continue;
        bool has_dimension = built_in->count == DIMENSIONS;
        LLVMTypeRef result =
            with_components(integer_type(reader->job, built_in->bits), has_dimension ? 1 : built_in->count);
        return LLVMFunctionType(result, &dimension, has_dimension, false);
    }
    return NULL;
}

static LLVMValueRef build_content(struct reader *reader, const struct built_in *built_in) {
    LLVMTypeRef scalar = integer_type(reader->job, built_in->bits), type = with_components(scalar, built_in->count);
    if (built_in->count != DIMENSIONS) return as_pure(reader, call_builtin(reader, built_in->function, type, NULL, 0));
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        LLVMValueRef dimension = integer(reader->job, 32, i);
        LLVMValueRef call =
            CALL_BUILTIN(reader, built_in->function, scalar, number_argument(reader, dimension, UNSIGNED));
        vector = LLVMBuildInsertElement(reader->builder, vector, as_pure(reader, call), dimension, "");
    }
    return vector;
}

LLVMValueRef build_built_in_variable(struct reader *reader, const struct entity *variable) {
    const struct built_in *built_in = find_built_in(reader, setting_of(variable, SETTING_BUILT_IN).value);
    LLVMTypeRef type = variable->type->element->llvm;
    ENSURE(reader, holds_integers(type) && component_count(type) == built_in->count,
           "the built-in variable %%%u has the wrong type", variable->id);
    LLVMValueRef copy = build_variable(reader, type);
    LLVMBuildStore(reader->builder,
                   LLVMBuildIntCast2(reader->builder, build_content(reader, built_in), type, false, ""), copy);
    return copy;
}
