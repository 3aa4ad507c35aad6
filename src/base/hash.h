// A hash that is strong enough to stand for what it was made of: BLAKE3.
#pragma once

#include "base/common.h"

#include <string.h>

// Of a sequence of parts. Zeros are the empty sequence.
struct hash {
    uint8_t bytes[32];
};

void hash_add(struct hash *hash, const void *bytes, size_t size);

// A null string counts as an empty one.
static inline void hash_add_string(struct hash *hash, const char *string) {
    hash_add(hash, string, string ? strlen(string) : 0);
}

static inline void hash_add_number(struct hash *hash, uint64_t number) { hash_add(hash, &number, sizeof number); }

static inline bool hash_equal(const struct hash *a, const struct hash *b) { return !memcmp(a, b, sizeof *a); }

enum { HASH_DIGITS = 2 * sizeof(struct hash) };

// In lower-case hexadecimal, terminated.
void hash_format(const struct hash *hash, char digits[HASH_DIGITS + 1]);

// Differs between any two builds of Weft.
struct hash hash_of_weft(void);
