// Barriers and fences, and what the generated atomic functions and asynchronous copies call.
#include "library.h"

// PLACEHOLDER_BARRIER and PLACEHOLDER_FENCE of compiler/lower/lower.h.
void __weft_barrier(void);
void __weft_fence(cl_mem_fence_flags flags);

BUILTIN void barrier(cl_mem_fence_flags flags) { __weft_barrier(); }
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __weft_fence(flags); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __weft_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __weft_fence(flags); }

static bool is_beyond_group(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}

static void fence(memory_order order, memory_scope scope) {
    if (order == memory_order_relaxed) return;
#if ON_GPU
    if (scope == memory_scope_all_svm_devices)
        __nvvm_membar_sys();
    else if (scope == memory_scope_device)
        __nvvm_membar_gl();
    else
        __nvvm_membar_cta();
#else
    // A work-group is one thread, and only the first of these fences costs an instruction.
    if (order == memory_order_seq_cst && is_beyond_group(scope))
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    fence(order, scope);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __weft_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (is_beyond_group(scope)) fence(memory_order_release, scope);
    __weft_barrier();
    if (is_beyond_group(scope)) fence(memory_order_acquire, scope);
}

// Around a relaxed atomic operation, these give it an order. One full fence before each operation makes them
// sequentially consistent.
BUILTIN void __fence_before(memory_order order, memory_scope scope) {
    if (order != memory_order_acquire) fence(order, scope);
}

BUILTIN void __fence_after(memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && order != memory_order_release) fence(memory_order_acquire, scope);
}

BUILTIN size_t __item_in_group(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN size_t __items_in_group(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

BUILTIN void wait_group_events(int count, event_t *events) { __weft_barrier(); }
