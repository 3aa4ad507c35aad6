// The integer functions.
#include "library.h"

// S and U are T's signed and unsigned types, and WIDE has twice the bits.
#if defined(T_IS_char) || defined(T_IS_uchar)
typedef char S;
typedef uchar U;
typedef short signed_wide;
typedef ushort unsigned_wide;
#elif defined(T_IS_short) || defined(T_IS_ushort)
typedef short S;
typedef ushort U;
typedef int signed_wide;
typedef uint unsigned_wide;
#elif defined(T_IS_int) || defined(T_IS_uint)
typedef int S;
typedef uint U;
typedef long signed_wide;
typedef ulong unsigned_wide;
#else
typedef long S;
typedef ulong U;
typedef __int128 signed_wide;
typedef unsigned __int128 unsigned_wide;
#endif

enum { BITS = 8 * sizeof(T), IS_SIGNED = (T)-1 < 0 };

typedef __typeof__(__builtin_choose_expr(IS_SIGNED, (signed_wide)0, (unsigned_wide)0)) WIDE;

BUILTIN T min(T x, T y) { return y < x ? y : x; }
BUILTIN T max(T x, T y) { return x < y ? y : x; }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }

BUILTIN U abs(T x) { return x < 0 ? -x : x; }
BUILTIN U abs_diff(T x, T y) { return max(x, y) - min(x, y); }

BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }

BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

BUILTIN T clz(T x) { return __builtin_clzg((U)x, (int)BITS); }
BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, (int)BITS); }
BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }
BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }

BUILTIN T bit_reverse(T x) { return __builtin_elementwise_bitreverse(x); }

// Each count may be 0 or all of the bits, and a shift in OpenCL C takes its distance modulo the operand's size.
static U low_bits(uint count) { return count < BITS ? ((U)1 << count) - 1 : -1; }

BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {
    U mask = low_bits(count) << offset;
    return (base & ~mask) | ((U)insert << offset & mask);
}

BUILTIN U bitfield_extract_unsigned(T base, uint offset, uint count) { return (U)base >> offset & low_bits(count); }

BUILTIN S bitfield_extract_signed(T base, uint offset, uint count) {
    U sign = (U)1 << (count - 1);
    return (bitfield_extract_unsigned(base, offset, count) ^ sign) - sign;
}

BUILTIN T mul_hi(T x, T y) { return (WIDE)x * y >> BITS; }
BUILTIN T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }

BUILTIN T mad_sat(T x, T y, T z) {
    WIDE largest = (U)-1 >> IS_SIGNED;
    WIDE smallest = IS_SIGNED ? ~largest : 0;
    WIDE exact = (WIDE)x * y + z;
    return __builtin_elementwise_min(__builtin_elementwise_max(exact, smallest), largest);
}

#if !defined(T_IS_long) && !defined(T_IS_ulong)
BUILTIN WIDE upsample(T high, U low) { return (WIDE)high << BITS | low; }
#endif

#if defined(T_IS_int) || defined(T_IS_uint)
// Operands beyond 24 bits may give any result.
BUILTIN T mul24(T x, T y) { return x * y; }
BUILTIN T mad24(T x, T y, T z) { return x * y + z; }
#endif
