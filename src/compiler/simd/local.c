// Moves `local` variables into group memory.
//
// This follows the scalar optimisations, which can tell globals apart better than offsets into one block.
#include "compiler/ir/constants.h"
#include "compiler/simd/simd.h"

static LLVMValueRef move_if_local(struct job *job, LLVMValueRef variable, void *data) {
    if (!is_pointer_in(variable, ADDRESS_LOCAL)) return variable;
    struct simd_kernel *kernel = data;
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    size_t alignment = max_size(LLVMGetAlignment(variable), alignment_of_type(job, type));
    size_t offset = reserve(job, &kernel->group_memory, size_of_type(job, type), alignment);
    LLVMValueRef base = LLVMGetParam(kernel->item, PARAMETER_GROUP_MEMORY);
    base = LLVMBuildAddrSpaceCast(job->builder, base, LLVMTypeOf(variable), "");
    return build_field_address(job, base, offset);
}

void place_local_variables(struct simd_kernel *kernel) {
    position_at_start(kernel->job, LLVMGetEntryBasicBlock(kernel->item));
    replace_addresses(kernel->job, kernel->item, move_if_local, kernel);
}
