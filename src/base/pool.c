#include "base/pool.h"

#include <stdlib.h>

struct kept_block {
    char *address;
    size_t size;
    struct kept_block *next;
};

// Similar sizes share blocks. Rounding wastes at most an eighth, and at most a huge page.
static size_t block_size(size_t size) {
    size_t power = (size_t)1 << (63 - __builtin_clzl(size | 1));
    return round_up(size, min_size(max_size(power / 8, 256), 2 * MIB));
}

static struct kept_block *find(struct pool *pool, size_t size) {
    struct kept_block **link = &pool->buckets[size % POOL_BUCKETS];
    pthread_mutex_lock(&pool->lock);
    while (*link && (*link)->size != size) link = &(*link)->next;
    struct kept_block *block = *link;
    if (block) {
        *link = block->next;
        pool->kept -= size;
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

static bool keep(struct pool *pool, struct kept_block *block) {
    struct kept_block **bucket = &pool->buckets[block->size % POOL_BUCKETS];
    pthread_mutex_lock(&pool->lock);
    bool fits = pool->kept + block->size <= pool->limit;
    if (fits) {
        pool->kept += block->size;
        block->next = *bucket;
        *bucket = block;
    }
    pthread_mutex_unlock(&pool->lock);
    return fits;
}

cl_int pool_take(struct pool *pool, size_t size, char **address) {
    size = block_size(size);
    struct kept_block *block = find(pool, size);
    if (block) {
        *address = block->address;
        free(block);
        return CL_SUCCESS;
    }
    if (pool->allocate(pool->owner, size, address) == CL_SUCCESS) return CL_SUCCESS;
    clear_reason();
    pool_empty(pool);
    return pool->allocate(pool->owner, size, address);
}

void pool_give(struct pool *pool, char *address, size_t size) {
    size = block_size(size);
    struct kept_block *block = size <= pool->limit ? malloc(sizeof *block) : NULL;
    if (block) {
        *block = (struct kept_block){address, size};
        if (keep(pool, block)) return;
        // A full pool holds sizes that nobody asks for any more.
        pool_empty(pool);
        if (keep(pool, block)) return;
        free(block);
    }
    pool->free(pool->owner, address, size);
}

void pool_empty(struct pool *pool) {
    struct kept_block *buckets[POOL_BUCKETS];
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < POOL_BUCKETS; i++) {
        buckets[i] = pool->buckets[i];
        pool->buckets[i] = NULL;
    }
    pool->kept = 0;
    pthread_mutex_unlock(&pool->lock);

    for (size_t i = 0; i < POOL_BUCKETS; i++) {
        for (struct kept_block *block = buckets[i], *next; block; block = next) {
            next = block->next;
            pool->free(pool->owner, block->address, block->size);
            free(block);
        }
    }
}
