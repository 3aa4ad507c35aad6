// Small transfers of pageable memory go through these blocks, which keeps them in the stream of the kernels around
// them.
#include "device/cuda/gpu.h"

#include <string.h>

// A class is pinned when it is first needed, and stays so.
static const struct size_class {
    size_t size, count;
} CLASSES[BOUNCE_CLASSES] = {{256, 4096}, {16 * KIB, 128}, {LARGEST_BOUNCE, 16}};

static size_t class_for(size_t size) {
    size_t class = 0;
    while (CLASSES[class].size < size) class++;
    return class;
}

void bounce_give(struct gpu *gpu, char *block, size_t size) {
    struct bounce_blocks *blocks = &gpu->bounce_blocks[class_for(size)];
    pthread_mutex_lock(&gpu->bounce_lock);
    memcpy(block, &blocks->free, sizeof blocks->free);
    blocks->free = block;
    pthread_mutex_unlock(&gpu->bounce_lock);
}

static char *fill_class(struct gpu *gpu, const struct size_class *class) {
    char *slab;
    if (pool_take(&gpu->pinned_pool, class->size * class->count, &slab) != CL_SUCCESS) {
        clear_reason();
        return NULL;
    }
    for (size_t i = 1; i < class->count; i++) bounce_give(gpu, slab + i * class->size, class->size);
    return slab;
}

char *bounce_take(struct gpu *gpu, size_t size) {
    struct bounce_blocks *blocks = &gpu->bounce_blocks[class_for(size)];
    pthread_mutex_lock(&gpu->bounce_lock);
    char *block = blocks->free;
    if (block) memcpy(&blocks->free, block, sizeof blocks->free);
    bool must_fill = !blocks->is_claimed;
    blocks->is_claimed = true;
    pthread_mutex_unlock(&gpu->bounce_lock);
    return must_fill ? fill_class(gpu, &CLASSES[class_for(size)]) : block;
}
