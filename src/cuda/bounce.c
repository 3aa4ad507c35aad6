// Small transfers of pageable memory go through these blocks, which keeps them in the stream of the kernels around
// them. Pinned memory is portable, so all GPUs share them.
#include "cuda/gpu.h"

#include <string.h>

// A class is pinned when it is first needed, and stays so.
static struct size_class {
    size_t size, count;
    bool is_claimed;
    char *free; // each free block starts with the address of the next
} classes[] = {{256, 4096}, {16 * KIB, 128}, {LARGEST_BOUNCE, 16}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct size_class *class_for(size_t size) {
    struct size_class *class = classes;
    while (class->size < size) class++;
    return class;
}

void bounce_give(char *block, size_t size) {
    struct size_class *class = class_for(size);
    pthread_mutex_lock(&lock);
    memcpy(block, &class->free, sizeof class->free);
    class->free = block;
    pthread_mutex_unlock(&lock);
}

static char *fill_class(struct gpu *gpu, const struct size_class *class) {
    char *slab;
    if (gpu_allocate(&gpu->device, MEMORY_PINNED, class->size * class->count, &slab) != CL_SUCCESS) {
        clear_reason();
        return NULL;
    }
    for (size_t i = 1; i < class->count; i++) bounce_give(slab + i * class->size, class->size);
    return slab;
}

char *bounce_take(struct gpu *gpu, size_t size) {
    struct size_class *class = class_for(size);
    pthread_mutex_lock(&lock);
    char *block = class->free;
    if (block) memcpy(&class->free, block, sizeof class->free);
    bool must_fill = !class->is_claimed;
    class->is_claimed = true;
    pthread_mutex_unlock(&lock);
    return must_fill ? fill_class(gpu, class) : block;
}
