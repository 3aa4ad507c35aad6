// Finds a home for each private array that survived optimisation. One whose content may outlive a barrier gets a copy
// for each work-item. The others need only one, since items run in turn: on the stack if it is small, otherwise in
// group memory.
#include "compiler/simd/simd.h"

enum { STACK_BUDGET = 8192 };

struct search {
    struct simd_kernel *kernel;
    struct node_set users;  // the blocks that use the array's address
    struct node_set after;  // those that can follow one of them
    struct node_set beyond; // those that can follow one of them and then a barrier
};

static bool derives_pointer(LLVMValueRef user) {
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) || LLVMIsAPHINode(user) ||
           LLVMIsASelectInst(user) || LLVMIsAFreezeInst(user);
}

static bool only_accesses(LLVMValueRef user, LLVMValueRef pointer) {
    if (LLVMIsAStoreInst(user)) return LLVMGetOperand(user, 0) != pointer;
    return LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) || LLVMIsAICmpInst(user);
}

// Returns false if the address escapes, so that there may be users which it did not find.
static bool find_users(struct search *search, LLVMValueRef alloca) {
    struct job *job = search->kernel->job;
    struct map seen = {job};
    struct vector pointers = {0};
    vector_push(job, &pointers, alloca);
    bool escapes = false;
    FOR_EACH_IN (LLVMValueRef, pointer, pointers) {
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            node_set_add(&search->users, node_of_instruction(search->kernel->graph, user));
            if (!derives_pointer(user)) {
                escapes |= !only_accesses(user, pointer);
            } else if (!map_get(&seen, user)) {
                map_put(&seen, user, user);
                vector_push(job, &pointers, user);
            }
        }
    }
    return !escapes;
}

static bool outlives_barrier(struct search *search, LLVMValueRef alloca) {
    const struct node_set *at_barrier = &search->kernel->at_barrier;
    if (!at_barrier->members.count) return false;
    node_set_clear(&search->users);
    node_set_clear(&search->after);
    node_set_clear(&search->beyond);
    bool knows_all_users = find_users(search, alloca);

    node_set_add_all(&search->after, &search->users.members);
    FOR_EACH_IN (struct node *, node, search->after.members)
        node_set_add_all(at_barrier->has[node->index] ? &search->beyond : &search->after, &node->successors);
    FOR_EACH_IN (struct node *, node, search->beyond.members) {
        if (!knows_all_users || search->users.has[node->index]) return true;
        node_set_add_all(&search->beyond, &node->successors);
    }
    return false;
}

void place_private_arrays(struct simd_kernel *kernel) {
    struct job *job = kernel->job;
    struct graph *graph = kernel->graph;
    struct search search = {kernel, node_set_create(graph), node_set_create(graph), node_set_create(graph)};
    LLVMValueRef parameters[ITEM_PARAMETERS];
    LLVMGetParams(kernel->item, parameters);
    const struct barrier *entry = kernel->barriers.items[NO_BARRIER];
    position_at_start(job, entry->resume->block);

    size_t stack_left = STACK_BUDGET;
    FOR_EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(kernel->item)) {
        if (!LLVMIsAAllocaInst(alloca)) continue;
        size_t size = alloca_size(job, alloca), alignment = LLVMGetAlignment(alloca);
        kernel->private_size += size;
        if (outlives_barrier(&search, alloca)) {
            replace_instruction(alloca,
                                build_item_address(job, parameters, reserve_item_array(kernel, size, alignment)));
        } else if (size + alignment > stack_left) {
            size_t offset = reserve(job, &kernel->group_memory, size, alignment);
            replace_instruction(alloca, build_field_address(job, parameters[PARAMETER_GROUP_MEMORY], offset));
        } else {
            stack_left -= size + alignment;
        }
    }
}
