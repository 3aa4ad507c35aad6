#include "base/hash.h"

#include <link.h>
#include <llvm-c/blake3.h>

// The earlier parts are the key, so no two ways of cutting the same bytes into parts give the same hash.
void hash_add(struct hash *hash, const void *bytes, size_t size) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init_keyed(&hasher, hash->bytes);
    llvm_blake3_hasher_update(&hasher, bytes, size);
    llvm_blake3_hasher_finalize(&hasher, hash->bytes, sizeof hash->bytes);
}

void hash_format(const struct hash *hash, char digits[HASH_DIGITS + 1]) {
    for (size_t i = 0; i < HASH_DIGITS; i++) digits[i] = "0123456789abcdef"[hash->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    digits[HASH_DIGITS] = '\0';
}

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

// Among the library's notes is its build id, which the linker computes from all of its content.
struct hash hash_of_weft(void) {
    struct hash hash = {0};
    uintptr_t base = (uintptr_t)&own_header;
    const ElfW(Phdr) *segments = (const void *)(base + own_header.e_phoff);
    for (size_t i = 0; i < own_header.e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            hash_add(&hash, (const void *)(base + segments[i].p_vaddr), segments[i].p_memsz);
    return hash;
}
