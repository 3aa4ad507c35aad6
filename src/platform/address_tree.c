#include "platform/address_tree.h"

#include <search.h>
#include <stdlib.h>

struct address_range {
    uintptr_t start;
    size_t size;
    cl_mem buffer;
};

// Ranges never overlap, so a probe of one byte is equal to the one that holds it.
static int compare(const void *first, const void *second) {
    const struct address_range *a = first, *b = second;
    if (a->start < b->start) return b->start - a->start < a->size ? 0 : -1;
    return a->start - b->start < b->size ? 0 : 1;
}

// The lock is held.
static struct address_range *look_up(struct address_tree *tree, const void *address) {
    struct address_range **node = tfind(&(struct address_range){(uintptr_t)address, 1}, &tree->root, compare);
    return node ? *node : NULL;
}

cl_int address_tree_add(struct address_tree *tree, const void *start, size_t size, cl_mem buffer) {
    struct address_range *range = malloc(sizeof *range);
    if (!range) return OUT_OF_MEMORY();
    *range = (struct address_range){(uintptr_t)start, size, buffer};
    pthread_mutex_lock(&tree->lock);
    struct address_range **node = tsearch(range, &tree->root, compare);
    bool is_added = node && *node == range;
    pthread_mutex_unlock(&tree->lock);
    if (is_added) return CL_SUCCESS;
    free(range);
    if (!node) return OUT_OF_MEMORY();
    return FAIL(CL_INVALID_HOST_PTR, "the %zu bytes at %p overlap another buffer that is found by its address", size,
                start);
}

bool address_tree_remove(struct address_tree *tree, const void *start, cl_mem buffer) {
    pthread_mutex_lock(&tree->lock);
    struct address_range *range = look_up(tree, start);
    bool is_found = range && range->start == (uintptr_t)start && range->buffer == buffer;
    if (is_found) tdelete(range, &tree->root, compare);
    pthread_mutex_unlock(&tree->lock);
    if (is_found) free(range);
    return is_found;
}

// A buffer that has lost its last reference is on its way out of the tree.
cl_mem address_tree_find(struct address_tree *tree, const void *address) {
    pthread_mutex_lock(&tree->lock);
    const struct address_range *range = look_up(tree, address);
    cl_mem buffer = range && retain_if_alive(range->buffer) ? range->buffer : NULL;
    pthread_mutex_unlock(&tree->lock);
    return buffer;
}
