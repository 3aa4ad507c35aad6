// Linux limits a process's mappings, and counts each run of pages with one protection as one. So blocks are cut from
// slabs in which every page, used or free, is read-only and executable, except while a new block is being written.
#include "device/cpu/code_memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE (4 * KIB)
enum { SLAB_PAGES = 256 };

struct slab {
    char *address;
    size_t pages, free_pages;
    struct slab *next;
    bool is_used[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slab *slabs;

static cl_int no_memory(void) {
    return FAIL(CL_OUT_OF_HOST_MEMORY, "cannot map memory for the kernel's code: %s", strerrordesc_np(errno));
}

static cl_int protect(char *address, size_t size, int protection) {
    return mprotect(address, size, protection) ? no_memory() : CL_SUCCESS;
}

// Linux joins the parts of a mapping again only if it had been written to before it was split.
static cl_int map_slab(size_t size, char **address) {
    *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*address == MAP_FAILED) return no_memory();
    *(volatile char *)*address = 0;
    cl_int status = protect(*address, size, PROT_READ | PROT_EXEC);
    if (status != CL_SUCCESS) munmap(*address, size);
    return status;
}

static cl_int add_slab(size_t pages) {
    char *address;
    TRY(map_slab(pages * PAGE, &address));
    struct slab *slab = calloc(1, sizeof *slab + pages * sizeof *slab->is_used);
    if (!slab) {
        munmap(address, pages * PAGE);
        return OUT_OF_MEMORY();
    }
    *slab = (struct slab){address, pages, pages, slabs};
    slabs = slab;
    return CL_SUCCESS;
}

static void remove_slab(struct slab *slab) {
    struct slab **link = &slabs;
    while (*link != slab) link = &(*link)->next;
    *link = slab->next;
    munmap(slab->address, slab->pages * PAGE);
    free(slab);
}

static bool take_from(struct slab *slab, size_t pages, struct code_block *block) {
    if (slab->free_pages < pages) return false;
    for (size_t first = 0, end = 1; end <= slab->pages; end++) {
        if (slab->is_used[end - 1]) first = end;
        if (end - first < pages) continue;
        memset(slab->is_used + first, true, pages);
        slab->free_pages -= pages;
        *block = (struct code_block){slab->address + first * PAGE, pages * PAGE, slab};
        return true;
    }
    return false;
}

static cl_int take(size_t pages, struct code_block *block) {
    for (struct slab *slab = slabs; slab; slab = slab->next)
        if (take_from(slab, pages, block)) return CL_SUCCESS;
    TRY(add_slab(max_size(pages, SLAB_PAGES)));
    return take(pages, block);
}

cl_int code_block_allocate(size_t size, struct code_block *block) {
    pthread_mutex_lock(&lock);
    cl_int status = take(divide_up(size, PAGE), block);
    pthread_mutex_unlock(&lock);
    TRY(status);
    status = protect(block->address, block->size, PROT_READ | PROT_WRITE);
    if (status != CL_SUCCESS) code_block_free(block);
    return status;
}

cl_int code_block_seal(const struct code_block *block) {
    return protect(block->address, block->size, PROT_READ | PROT_EXEC);
}

void code_block_free(const struct code_block *block) {
    struct slab *slab = block->slab;
    madvise(block->address, block->size, MADV_DONTNEED);
    pthread_mutex_lock(&lock);
    memset(slab->is_used + (size_t)(block->address - slab->address) / PAGE, false, block->size / PAGE);
    slab->free_pages += block->size / PAGE;
    if (slab->free_pages == slab->pages) remove_slab(slab);
    pthread_mutex_unlock(&lock);
}
