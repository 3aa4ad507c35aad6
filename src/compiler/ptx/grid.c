// Gives an exported kernel the launch_info that its grid implies, in place of a parameter. The facts of such a kernel
// make the other fields zero, or leave them unread.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

static void store_element(struct job *job, LLVMValueRef info, size_t offset, int index, LLVMValueRef value) {
    offset += index * size_of_type(job, LLVMTypeOf(value));
    LLVMBuildStore(job->builder, value, build_field_address(job, info, offset));
}

static void fill_in(struct job *job, LLVMValueRef info) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef wide = integer_type(job, 64);
    LLVMValueRef dimensions = integer(job, 32, 1);
    for (int d = 0; d < 3; d++) {
        LLVMValueRef threads = build_special_along(job, "ntid", d);
        LLVMValueRef blocks = LLVMBuildZExt(builder, build_special_along(job, "nctaid", d), wide, "");
        LLVMValueRef size = LLVMBuildNUWMul(builder, blocks, LLVMBuildZExt(builder, threads, wide, ""), "");
        store_element(job, info, offsetof(struct launch_info, local_size), d, threads);
        store_element(job, info, offsetof(struct launch_info, range_group_count), d, blocks);
        store_element(job, info, offsetof(struct launch_info, global_size), d, size);
        store_element(job, info, offsetof(struct launch_info, group_offset), d, integer(job, 64, 0));
        LLVMValueRef is_used = LLVMBuildICmp(builder, LLVMIntUGT, size, integer(job, 64, 1), "");
        dimensions = LLVMBuildSelect(builder, is_used, integer(job, 32, d + 1), dimensions, "");
    }
    store_element(job, info, offsetof(struct launch_info, work_dim), 0, dimensions);
}

void ptx_derive_launch_info(struct job *job, LLVMValueRef entry) {
    LLVMValueRef placeholder = LLVMGetNamedFunction(job->module, PLACEHOLDER_LAUNCH_INFO);
    if (!placeholder) return;
    build_at_start(job, entry);
    LLVMTypeRef type = LLVMArrayType2(integer_type(job, 64), sizeof(struct launch_info) / sizeof(uint64_t));
    LLVMValueRef info = LLVMBuildAlloca(job->builder, type, "");
    fill_in(job, info);
    FOR_EACH_USE (use, placeholder) replace_instruction(LLVMGetUser(use), info);
    // Its loads are marked invariant, so they have to go before any pass can move one above the stores.
    job_run_function_passes(job, entry, "sroa");
}
