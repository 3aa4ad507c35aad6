// Lets the back end read with ld.global.nc from the buffers that nothing changes while the kernel runs. Saying so only
// after optimising keeps LLVM from moving loads across barriers.
//
// Such a load may be moved anywhere, and served from a stale cache. So a kernel that listens for other work-items or
// other kernels, whatever it promises of its pointers, gets none.
#include "compiler/llvm/edit.h"
#include "compiler/ptx/passes.h"

enum attention {
    DEAF,
    SYNCHRONISES, // a fence for the device or an atomic read, after which it may expect new data
    POLLS,        // a volatile read, which may be of any buffer
};

static bool may_be_global(LLVMValueRef pointer) {
    LLVMValueRef base = base_of_pointer(pointer);
    return !LLVMIsAAllocaInst(base) && !is_pointer_in(base, ADDRESS_LOCAL);
}

static enum attention attention_of(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction) && may_be_global(LLVMGetOperand(instruction, 0)))
        return LLVMGetVolatile(instruction) || LLVMIsAtomic(instruction) ? POLLS : DEAF;
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        return !LLVMIsNull(LLVMGetOperand(instruction, 3)) && may_be_global(LLVMGetOperand(instruction, 1)) ? POLLS
                                                                                                            : DEAF;
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetFirstUse(instruction) && may_be_global(LLVMGetOperand(instruction, 0)) ? SYNCHRONISES : DEAF;
    LLVMValueRef assembly = LLVMIsACallInst(instruction) ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) : NULL;
    bool synchronises = LLVMIsAFenceInst(instruction) || calls(instruction, "llvm.nvvm.membar.gl") ||
                        calls(instruction, "llvm.nvvm.membar.sys") || calls(instruction, "llvm.nvvm.atomic.") ||
                        (assembly && LLVMGetInlineAsmHasSideEffects(assembly));
    return synchronises ? SYNCHRONISES : DEAF;
}

static enum attention find_attention(struct job *job) {
    enum attention most = DEAF;
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) most = max_size(most, attention_of(instruction));
    return most;
}

static bool is_unchanging(const struct lowered_kernel *kernel, const struct argument_description *argument,
                          enum attention attention) {
    if (argument->may_write || argument->type_qualifier & CL_KERNEL_ARG_TYPE_VOLATILE) return false;
    if (argument->kind == ARGUMENT_CONSTANT) return attention < POLLS;
    bool is_separate = kernel->has_fixed_inputs || argument->type_qualifier & CL_KERNEL_ARG_TYPE_RESTRICT;
    return argument->kind == ARGUMENT_GLOBAL && is_separate && attention == DEAF;
}

void ptx_mark_read_only_buffers(struct job *job, LLVMValueRef entry, const struct lowered_kernel *kernel) {
    enum attention attention = find_attention(job);
    for (unsigned i = 0; i < kernel->description->argument_count; i++) {
        if (!is_unchanging(kernel, &kernel->description->arguments[i], attention)) continue;
        add_attribute(job, entry, i + 1, "noalias", 0);
        if (!get_attribute(entry, i + 1, "readnone")) add_attribute(job, entry, i + 1, "readonly", 0);
    }
}

// NVPTXTagInvariantLoads takes it that such a parameter's memory never changes. A struct is in no buffer.
static bool is_read_only_buffer(LLVMValueRef entry, unsigned i) {
    return get_attribute(entry, i + 1, "noalias") && get_attribute(entry, i + 1, "readonly") &&
           !get_attribute(entry, i + 1, "byval") && LLVMGetFirstUse(LLVMGetParam(entry, i));
}

// Clang makes one of __nvvm_ldg. Weft's own are of the launch_info, which is in no buffer either.
static bool is_invariant_load(struct job *job, LLVMValueRef instruction) {
    if (!LLVMIsALoadInst(instruction) || !LLVMGetMetadata(instruction, metadata_kind(job, "invariant.load")))
        return false;
    LLVMValueRef base = base_of_pointer(LLVMGetOperand(instruction, 0));
    return !LLVMIsAArgument(base) || !by_value_type(base);
}

bool ptx_has_read_only_loads(struct job *job, LLVMValueRef entry) {
    for (unsigned i = 0; i < LLVMCountParams(entry); i++)
        if (is_read_only_buffer(entry, i)) return true;
    FOR_EACH_FUNCTION (function, job->module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (is_invariant_load(job, instruction)) return true;
    return false;
}
