// Marks the stores that may go round the cache, in a launch whose output would not stay there anyway. That saves
// reading each line before it is written. It pays only where whole lines are written once and never read, so the store
// has to be the kernel's only access to its buffer.
#include "compiler/ir/calls.h"
#include "compiler/simd/simd.h"

#define STREAMING "weft.streaming"

bool is_streaming_store(struct job *job, LLVMValueRef instruction) {
    return LLVMIsAStoreInst(instruction) && LLVMGetMetadata(instruction, metadata_kind(job, STREAMING));
}

static LLVMValueRef only_user(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

// A buffer's address is an invariant load from the argument block.
static bool is_only_access(struct job *job, LLVMValueRef store) {
    LLVMValueRef pointer = LLVMGetOperand(store, 1);
    while (LLVMIsAGetElementPtrInst(pointer) && only_user(pointer)) pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsALoadInst(pointer) && only_user(pointer) && is_pointer_in(pointer, ADDRESS_GLOBAL) &&
           LLVMGetMetadata(pointer, metadata_kind(job, "invariant.load"));
}

void mark_streaming_stores(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    if (!kernel->lowered->facts->non_temporal || kernel->width == 1) return;
    // Other cores may see such stores in any order, which only atomics and fences could reveal.
    struct call_graph graph = call_graph_create(job);
    const struct procedure *item = map_get(&graph.by_function, kernel->item);
    if (item->effects & EFFECT_ORDERING) return;

    LLVMValueRef mark = LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, NULL, 0));
    FOR_EACH_BLOCK (block, kernel->item)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAStoreInst(instruction) && is_only_access(job, instruction))
                LLVMSetMetadata(instruction, metadata_kind(job, STREAMING), mark);
}
