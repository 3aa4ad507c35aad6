// Handlers run newest first, so a library that Weft loads is taken apart before the application's older handlers run.
// The C library has no call that cancels a handler, and those that a library registers while it loads cannot be
// intercepted. So this edits glibc's own list, whose layout is that of its stdlib/exit.h.
#include "base/exit_handlers.h"

#include "base/arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE (4 * KIB)

// ---- Registered handlers ----

enum { FLAVOUR_FREE = 0, FLAVOUR_CXA = 4 };

struct handler_block {
    struct handler_block *older;
    size_t count;
    struct handler {
        long flavour;
        void *function, *argument;
        const void *library; // an address within it, for FLAVOUR_CXA, which atexit uses too
    } handlers[32];
};

static bool is_within(const struct dl_find_object *library, const void *address) {
    return (uintptr_t)address >= (uintptr_t)library->dlfo_map_start &&
           (uintptr_t)address < (uintptr_t)library->dlfo_map_end;
}

// The list has no symbol. All that `exit` does is to pass its address on, as the second argument of a call.
static struct handler_block *const *find_list(void) {
    enum { LONGEST_EXIT = 48 };
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), *code = libc ? dlsym(libc, "exit") : NULL;
    const void *list = code ? second_argument_in(code, LONGEST_EXIT) : NULL;
    struct dl_find_object extent;
    return list && !_dl_find_object(code, &extent) && is_within(&extent, list) ? list : NULL;
}

// The list's lock is out of reach. Other threads only add to it, and a handler is cancelled by one store.
__attribute__((no_sanitize("thread"))) static cl_int cancel_registered(const struct dl_find_object *library) {
    struct handler_block *const *list = find_list();
    REQUIRE(list, CL_INVALID_OPERATION, "the C library's list of exit handlers cannot be found");
    for (struct handler_block *block = *list; block; block = block->older) {
        for (size_t i = 0; i < min_size(block->count, COUNT_OF(block->handlers)); i++) {
            struct handler *handler = &block->handlers[i];
            if (handler->flavour == FLAVOUR_CXA && is_within(library, handler->library))
                handler->flavour = FLAVOUR_FREE;
        }
    }
    return CL_SUCCESS;
}

// ---- ELF destructors, which the dynamic linker finds through the library's dynamic section ----

// The pages that the dynamic linker made read-only once it had relocated the library.
static cl_int protect_relocated(const struct dl_find_object *library, int protection) {
    const Elf64_Ehdr *header = library->dlfo_map_start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        uintptr_t start = library->dlfo_link_map->l_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type != PT_GNU_RELRO) continue;
        REQUIRE(!mprotect((void *)(start / PAGE * PAGE), (end / PAGE - start / PAGE) * PAGE, protection),
                CL_OUT_OF_HOST_MEMORY, "cannot change the library's dynamic section: %s", strerrordesc_np(errno));
    }
    return CL_SUCCESS;
}

static void do_nothing(void) {}

static cl_int cancel_destructors(const struct dl_find_object *library) {
    TRY(protect_relocated(library, PROT_READ | PROT_WRITE));
    for (Elf64_Dyn *entry = library->dlfo_link_map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_FINI) entry->d_un.d_ptr = (uintptr_t)do_nothing - library->dlfo_link_map->l_addr;
        if (entry->d_tag == DT_FINI_ARRAYSZ) entry->d_un.d_val = 0;
    }
    return protect_relocated(library, PROT_READ);
}

cl_int cancel_exit_handlers(void *library) {
    struct link_map *map;
    struct dl_find_object found;
    REQUIRE(!dlinfo(library, RTLD_DI_LINKMAP, &map) && !_dl_find_object(map->l_ld, &found), CL_INVALID_VALUE,
            "the dynamic linker does not know the library");
    TRY(cancel_registered(&found));
    return cancel_destructors(&found);
}
