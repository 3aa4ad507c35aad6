// The barrier of a sub-group.
#include "../library.h"

// PLACEHOLDER_SUB_GROUP_BARRIER of compiler/lower/lower.h. The compiler fills in the mask.
void __weft_exchange_barrier(uint mask);

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __weft_exchange_barrier(0); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool is_wider = scope != memory_scope_sub_group && scope != memory_scope_work_item;
    if (is_wider) atomic_work_item_fence(flags, memory_order_release, scope);
    __weft_exchange_barrier(0);
    if (is_wider) atomic_work_item_fence(flags, memory_order_acquire, scope);
}
