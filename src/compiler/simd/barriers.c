// Gives the work-item the form that the cut needs, and numbers its barriers: the allocas have the first block to
// themselves, each barrier is an edge between two blocks, and memory carries no promise that cutting would break.
#include "compiler/simd/simd.h"

static bool reads_launch(const struct simd_kernel *kernel, LLVMValueRef load) {
    LLVMValueRef base = LLVMGetOperand(load, 0);
    while (LLVMIsAGetElementPtrInst(base)) base = LLVMGetOperand(base, 0);
    return base == LLVMGetParam(kernel->item, PARAMETER_ARGUMENTS) ||
           base == LLVMGetParam(kernel->item, PARAMETER_INFO);
}

// Local memory may change its type at a barrier, and a private array may leave the stack.
static void normalise(struct simd_kernel *kernel, LLVMValueRef instruction) {
    struct job *job = kernel->job;
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(job->context, "tbaa", strlen("tbaa")), NULL);
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(job->context, "tbaa.struct", strlen("tbaa.struct")), NULL);
    if (LLVMIsALoadInst(instruction) && reads_launch(kernel, instruction)) {
        mark_invariant(job, instruction);
    } else if (calls(instruction, "llvm.lifetime.")) {
        LLVMInstructionEraseFromParent(instruction);
    } else if (LLVMIsAUnreachableInst(instruction)) {
        build_before(job, instruction);
        LLVMBuildRetVoid(job->builder);
        LLVMInstructionEraseFromParent(instruction);
    }
}

static void separate_allocas(struct job *job, LLVMValueRef function) {
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(function);
    LLVMPositionBuilderAtEnd(job->builder, LLVMInsertBasicBlockInContext(job->context, body, "allocas"));
    FOR_EACH_INSTRUCTION (instruction, body) {
        if (!LLVMIsAAllocaInst(instruction)) continue;
        LLVMInstructionRemoveFromParent(instruction);
        LLVMInsertIntoBuilder(job->builder, instruction);
    }
    LLVMBuildBr(job->builder, body);
}

static void add_barrier(struct simd_kernel *kernel, const struct node *before) {
    struct barrier *barrier = job_allocate(kernel->job, 1, sizeof *barrier);
    *barrier = (struct barrier){.number = kernel->barriers.count, .resume = before->successors.items[0]};
    vector_push(kernel->job, &kernel->barriers, barrier);
    map_put(&kernel->barrier_of, barrier->resume, barrier);
}

static void number_barriers(struct simd_kernel *kernel) {
    kernel->at_barrier = node_set_create(kernel->graph);
    kernel->barrier_of = (struct map){kernel->job};
    add_barrier(kernel, kernel->graph->nodes.items[0]);
    FOR_EACH_IN (struct node *, node, kernel->graph->nodes) {
        LLVMValueRef last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(node->block));
        if (!last || !calls(last, PLACEHOLDER_BARRIER)) continue;
        node_set_add(&kernel->at_barrier, node);
        add_barrier(kernel, node);
        if (calls(last, PLACEHOLDER_PAUSE)) kernel->pause = kernel->barriers.items[kernel->barriers.count - 1];
        LLVMInstructionEraseFromParent(last);
    }
}

void isolate_barriers(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    separate_allocas(job, kernel->item);
    FOR_EACH_BLOCK (block, kernel->item) {
        FOR_EACH_INSTRUCTION (instruction, block) normalise(kernel, instruction);
        FOR_EACH_INSTRUCTION (instruction, block)
            if (calls(instruction, PLACEHOLDER_BARRIER)) split_block_after(job, instruction);
    }
    kernel->graph = graph_create(job, kernel->item);
    number_barriers(kernel);
}
