// What the kernel `mix_words` does, on the host. The result depends on the order of any two calls that share a word.
#pragma once

#include "base/common.h"

static inline void mix(uint32_t *to, const uint32_t *from, size_t count, uint32_t salt) {
    for (size_t i = 0; i < count; i++) to[i] = 31 * to[i] + from[i] + salt;
}
