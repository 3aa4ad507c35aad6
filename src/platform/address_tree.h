// Finds a buffer by any address within it. A tree holds no references.
#pragma once

#include "base/object.h"

#include <pthread.h>

struct address_tree {
    pthread_mutex_t lock;
    void *root; // of <search.h>
};

// Fails with CL_INVALID_HOST_PTR if the range overlaps one that the tree has.
cl_int address_tree_add(struct address_tree *tree, const void *start, size_t size, cl_mem buffer);

// Returns whether the buffer had a range that starts there.
bool address_tree_remove(struct address_tree *tree, const void *start, cl_mem buffer);

// The buffer, retained, or null.
cl_mem address_tree_find(struct address_tree *tree, const void *address);
