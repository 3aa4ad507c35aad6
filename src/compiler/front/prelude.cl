// What NVIDIA's compiler has beyond the specification. It comes before a program that does not compile without it.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define typeof __typeof__
#define __forceinline __attribute__((always_inline))

// One half is aligned in either case.
#define vloada_half vload_half
#define vstorea_half vstore_half
#define vstorea_half_rte vstore_half_rte
#define vstorea_half_rtn vstore_half_rtn
#define vstorea_half_rtp vstore_half_rtp
#define vstorea_half_rtz vstore_half_rtz

// The specification has these for 64 bits only as atom_add and its kin.
#define __WEFT_ATOMICS(T, SPACE) \
    T __attribute__((__overloadable__)) atomic_add(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_sub(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_xchg(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_min(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_max(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_and(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_or(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_xor(volatile SPACE T *, T); \
    T __attribute__((__overloadable__)) atomic_inc(volatile SPACE T *); \
    T __attribute__((__overloadable__)) atomic_dec(volatile SPACE T *); \
    T __attribute__((__overloadable__)) atomic_cmpxchg(volatile SPACE T *, T, T);
__WEFT_ATOMICS(long, __global)
__WEFT_ATOMICS(long, __local)
__WEFT_ATOMICS(unsigned long, __global)
__WEFT_ATOMICS(unsigned long, __local)
#undef __WEFT_ATOMICS
