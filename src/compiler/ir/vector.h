// An array of pointers that grows, in a job's arena. Zero-initialise it.
#pragma once

#include "compiler/llvm/job.h"

#include <string.h>

struct vector {
    void **items;
    size_t count, capacity;
};

static inline void vector_push(struct job *job, struct vector *vector, void *item) {
    if (vector->count == vector->capacity) {
        vector->capacity = max_size(2 * vector->count, 4);
        void **items = job_allocate(job, vector->capacity, sizeof *items);
        vector->items = vector->count ? memcpy(items, vector->items, vector->count * sizeof *items) : items;
    }
    vector->items[vector->count++] = item;
}

static inline bool vector_has(const struct vector *vector, const void *item) {
    for (size_t i = 0; i < vector->count; i++)
        if (vector->items[i] == item) return true;
    return false;
}

// Null once it is empty.
static inline void *vector_pop(struct vector *vector) { return vector->count ? vector->items[--vector->count] : NULL; }

// Declares `item`, a pointer of that type. Items are not null, and those pushed meanwhile are visited too.
// NOLINTBEGIN(bugprone-macro-parentheses): `type item` is a declaration
#define FOR_EACH_IN(type, item, vector)                                                                                \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                                       \
        for (type item; item##_index < (vector).count && (item = (vector).items[item##_index]); item##_index++)
// NOLINTEND(bugprone-macro-parentheses)
