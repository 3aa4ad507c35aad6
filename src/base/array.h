// An array that grows.
#pragma once

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

// Zero-initialise it, and free its `items`.
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
    }

// Lets an array hold `needed` items. `items` is the address of its pointer. Returns false, having changed
// nothing, if memory runs out.
static inline bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return true;
    size_t grown = max_size(needed, 2 * *capacity);
    void *block;
    memcpy(&block, items, sizeof block);
    if (!(block = reallocarray(block, grown, item_size))) return false;
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return true;
}

// Appends to a struct that has the members of an ARRAY. Evaluates to false if memory runs out.
#define ARRAY_PUSH(array, item)                                                                                        \
    ({                                                                                                                 \
        bool fits_ = array_reserve(&(array)->items, &(array)->capacity, (array)->count + 1, sizeof *(array)->items);   \
        if (fits_) (array)->items[(array)->count++] = (item);                                                          \
        fits_;                                                                                                         \
    })
