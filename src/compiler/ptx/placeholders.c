// Replaces the placeholders with the GPU's special registers, barriers and fences.
#include "compiler/ir/graph.h"
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

// Before this compute capability, the threads of a warp never run apart.
enum { FIRST_INDEPENDENT_THREADS = 70 };

LLVMValueRef build_special(struct job *job, const char *name) {
    return build_intrinsic(job, job_format(job, SPECIAL_REGISTER "%s", name), NULL, NULL, 0);
}

LLVMValueRef build_special_along(struct job *job, const char *name, unsigned axis) {
    return build_special(job, job_format(job, "%s.%c", name, "xyz"[axis]));
}

static LLVMValueRef build_register(struct job *job, const char *name, LLVMValueRef call) {
    LLVMValueRef value = build_special_along(job, name, LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)));
    if (LLVMTypeOf(value) == LLVMTypeOf(call)) copy_attributes(job, value, call, LLVMAttributeReturnIndex);
    return LLVMBuildZExtOrBitCast(job->builder, value, LLVMTypeOf(call), "");
}

static void lower_local_id(struct job *job, LLVMValueRef call) {
    replace_instruction(call, build_register(job, "tid", call));
}

static void lower_group_id(struct job *job, LLVMValueRef call) {
    replace_instruction(call, build_register(job, "ctaid", call));
}

static void lower_launch_info(struct job *job, LLVMValueRef call) {
    (void)job;
    replace_instruction(call, LLVMGetLastParam(function_of(call)));
}

static void lower_barrier(struct job *job, LLVMValueRef call) {
    LLVMValueRef number = integer(job, 32, 0);
    build_intrinsic(job, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, &number, 1);
    LLVMInstructionEraseFromParent(call);
}

// Programs written for NVIDIA's driver use a fence as a barrier for one warp. Waiting only for the threads that are
// here together keeps those in step, and cannot deadlock where others never come.
static void build_warp_sync(struct job *job) {
    if (ptx_capability(job->target) < FIRST_INDEPENDENT_THREADS) return;
    LLVMValueRef mask = build_intrinsic(job, "llvm.nvvm.activemask", NULL, NULL, 0);
    build_intrinsic(job, "llvm.nvvm.bar.warp.sync", NULL, &mask, 1);
}

static LLVMBasicBlockRef fence_block(struct job *job, const char *intrinsic, LLVMBasicBlockRef next) {
    LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(job->context, next, "");
    LLVMPositionBuilderAtEnd(job->builder, block);
    build_intrinsic(job, intrinsic, NULL, NULL, 0);
    LLVMBuildBr(job->builder, next);
    return block;
}

// The flags are nearly always a constant by the end, and then the branch is gone.
static void lower_fence(struct job *job, LLVMValueRef call) {
    split_block_after(job, call);
    LLVMValueRef jump = LLVMGetNextInstruction(call);
    LLVMBasicBlockRef next = LLVMGetSuccessor(jump, 0);
    LLVMBasicBlockRef for_device = fence_block(job, "llvm.nvvm.membar.gl", next);
    LLVMBasicBlockRef for_group = fence_block(job, "llvm.nvvm.membar.cta", next);
    build_before(job, jump);
    LLVMValueRef global = LLVMBuildAnd(job->builder, LLVMGetOperand(call, 0), integer(job, 32, GLOBAL_MEM_FENCE), "");
    LLVMBuildCondBr(job->builder, LLVMBuildIsNotNull(job->builder, global, ""), for_device, for_group);
    LLVMInstructionEraseFromParent(jump);
    LLVMInstructionEraseFromParent(call);
    build_before(job, LLVMGetFirstInstruction(next));
    build_warp_sync(job);
}

static const struct {
    const char *name;
    void (*lower)(struct job *job, LLVMValueRef call);
} PLACEHOLDERS[] = {
    {PLACEHOLDER_LOCAL_ID, lower_local_id},    {PLACEHOLDER_GROUP_ID, lower_group_id},
    {PLACEHOLDER_GROUP_ID_64, lower_group_id}, {PLACEHOLDER_LAUNCH_INFO, lower_launch_info},
    {PLACEHOLDER_BARRIER, lower_barrier},      {PLACEHOLDER_FENCE, lower_fence},
};

void ptx_replace_placeholders(struct job *job) {
    for (size_t i = 0; i < COUNT_OF(PLACEHOLDERS); i++) {
        LLVMValueRef placeholder = LLVMGetNamedFunction(job->module, PLACEHOLDERS[i].name);
        if (!placeholder) continue;
        FOR_EACH_USE (use, placeholder) {
            build_before(job, LLVMGetUser(use));
            PLACEHOLDERS[i].lower(job, LLVMGetUser(use));
        }
    }
}
