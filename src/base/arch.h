// What the runtime needs of the host's processor that C has no words for. This is for x86-64.
#pragma once

#include "base/common.h"

#include <emmintrin.h>
#include <string.h>

// One turn of a loop that spins.
static inline void cpu_relax(void) { _mm_pause(); }

// A memcpy whose stores bypass the caches. Another thread is sure to see them only after `non_temporal_fence`.
static inline void non_temporal_copy(char *to, const char *from, size_t size) {
    enum { LINE = 64 };
    size_t done = min_size(size, -(uintptr_t)to % LINE);
    memcpy(to, from, done);
    for (; size - done >= LINE; done += LINE) {
        for (size_t i = done; i < done + LINE; i += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i_u *)(from + i)));
    }
    memcpy(to + done, from + done, size - done);
}

static inline void non_temporal_fence(void) { _mm_sfence(); }

// Rounding to nearest, with denormals and without traps.
enum { DEFAULT_FLOAT_CONTROL = 0x1f80 };

// Sets the calling thread's floating-point modes, and returns those that it had.
static inline unsigned float_control_exchange(unsigned control) {
    unsigned old = _mm_getcsr();
    _mm_setcsr(control);
    return old;
}

// The address that some machine code loads as the second argument of a call, or null if it loads none.
static inline const void *second_argument_in(const void *code, size_t size) {
    static const unsigned char LEA_RSI[] = {0x48, 0x8d, 0x35};
    const char *instruction = memmem(code, size, LEA_RSI, sizeof LEA_RSI);
    if (!instruction) return NULL;
    int32_t distance;
    memcpy(&distance, instruction + sizeof LEA_RSI, sizeof distance);
    return instruction + sizeof LEA_RSI + sizeof distance + distance;
}
