#include "fuzz/reference/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const element_names[ELEMENT_COUNT] = {"char", "uchar", "short", "ushort", "int",
                                                  "uint", "long",  "ulong", "float",  "double"};

// Holds every integer of every type.
typedef __int128 wide;

static unsigned bit_count(enum element element) { return 8 * element_size(element); }

static wide widen(union number number, enum element element) {
    return is_signed(element) ? (wide)number.integer : (wide)number.bits;
}

static union number wrap(uint64_t bits, enum element element) {
    unsigned spare = 64 - bit_count(element);
    bits <<= spare;
    return (union number){is_signed(element) ? (uint64_t)((int64_t)bits >> spare) : bits >> spare};
}

#define LOAD(type)                                                                                                     \
    ({                                                                                                                 \
        type loaded;                                                                                                   \
        memcpy(&loaded, address, sizeof loaded);                                                                       \
        loaded;                                                                                                        \
    })

union number load_number(const void *address, enum element element) {
    switch (element) {
    case CHAR: return (union number){.integer = (int64_t)LOAD(int8_t)};
    case UCHAR: return (union number){LOAD(uint8_t)};
    case SHORT: return (union number){.integer = LOAD(int16_t)};
    case USHORT: return (union number){LOAD(uint16_t)};
    case INT: return (union number){.integer = LOAD(int32_t)};
    case UINT: return (union number){LOAD(uint32_t)};
    case FLOAT: return (union number){.real = LOAD(float)};
    default: return (union number){LOAD(uint64_t)};
    }
}

void store_number(void *address, enum element element, union number number) {
    if (element == FLOAT) {
        memcpy(address, &(float){(float)number.real}, sizeof(float));
        return;
    }
    switch (element_size(element)) {
    case 1: memcpy(address, &number, 1); break;
    case 2: memcpy(address, &number, 2); break;
    case 4: memcpy(address, &number, 4); break;
    default: memcpy(address, &number, 8);
    }
}

union number arbitrary_number(enum element element) {
    return load_number(&(uint64_t){UINT64_MAX / 0xff * ARBITRARY_BYTE}, element);
}

union number greatest_number(enum element element) {
    if (is_real(element)) return (union number){.real = INFINITY};
    return (union number){UINT64_MAX >> (64 - bit_count(element) + is_signed(element))};
}

union number least_number(enum element element) {
    if (is_real(element)) return (union number){.real = -INFINITY};
    return (union number){is_signed(element) ? ~greatest_number(element).bits : 0};
}

static union number saturate(wide value, enum element element) {
    if (value < widen(least_number(element), element)) return least_number(element);
    return value > widen(greatest_number(element), element) ? greatest_number(element) : wrap(value, element);
}

// ---- Conversions ----

// A long double holds every value of every type exactly.
static union number round_to_real(long double exact, enum element to, enum rounding rounding) {
    double nearest = to == FLOAT ? (float)exact : (double)exact;
    if (rounding == TO_ZERO) rounding = exact < 0 ? UPWARD : DOWNWARD;
    if ((rounding == UPWARD && nearest < exact) || (rounding == DOWNWARD && nearest > exact)) {
        float towards = rounding == UPWARD ? INFINITY : -INFINITY;
        nearest = to == FLOAT ? nextafterf((float)nearest, towards) : nextafter(nearest, towards);
    }
    return (union number){.real = nearest};
}

static union number round_to_integer(double real, enum element to, struct conversion conversion) {
    static double (*const functions[])(double) = {trunc, rint, trunc, ceil, floor};
    if (isnan(real)) return conversion.saturates ? (union number){0} : arbitrary_number(to);
    wide whole = (wide)fmax(-0x1p70, fmin(functions[conversion.rounding](real), 0x1p70));
    union number result = saturate(whole, to);
    return conversion.saturates || widen(result, to) == whole ? result : arbitrary_number(to);
}

union number convert_number(union number number, enum element from, enum element to, struct conversion conversion) {
    if (!is_real(to) && is_real(from)) return round_to_integer(number.real, to, conversion);
    if (!is_real(to)) return conversion.saturates ? saturate(widen(number, from), to) : wrap(number.bits, to);
    if (is_real(from)) return round_to_real(number.real, to, conversion.rounding);
    return round_to_real(is_signed(from) ? (long double)number.integer : number.bits, to, conversion.rounding);
}

// ---- Operations ----

enum operation find_operation(const char *name) {
    // clang-format off
    static const char *const names[OPERATION_COUNT] = {
        [LESS] = "<", ">", "<=", ">=", "==", "!=", "isfinite",
        [ADD] = "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>",
        [MIN] = "min", "max", "clamp", "abs", "abs_diff", "add_sat", "sub_sat", "rhadd", "mul_hi", "rotate",
        "popcount", "clz",
        [FMA] = "fma", "sqrt", "fabs", "floor", "rint", "round", "fmin", "fmax", "fmod", "sin", "exp", "log", "pow",
    };
    // clang-format on
    for (enum operation operation = LESS; operation < OPERATION_COUNT; operation++)
        if (names[operation] && !strcmp(names[operation], name)) return operation;
    return NO_OPERATION;
}

static bool test(enum operation operation, bool less, bool equal, bool greater) {
    switch (operation) {
    case LESS: return less;
    case GREATER: return greater;
    case LESS_EQUAL: return less || equal;
    case GREATER_EQUAL: return greater || equal;
    case EQUAL: return equal;
    default: return !equal;
    }
}

static uint64_t compute_integer(enum operation operation, enum element element, wide a, wide b, wide c) {
    unsigned size = bit_count(element), shift = b & (size - 1);
    uint64_t pattern = wrap(a, element | 1).bits;
    switch (operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return (uint64_t)a * (uint64_t)b;
    case DIVIDE: return b ? (uint64_t)(a / b) : arbitrary_number(element).bits;
    case REMAINDER: return b ? (uint64_t)(a % b) : arbitrary_number(element).bits;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case SHIFT_LEFT: return pattern << shift;
    case SHIFT_RIGHT: return a >> shift;
    case NEGATE: return -a;
    case COMPLEMENT: return ~a;
    case MIN: return a < b ? a : b;
    case MAX: return a > b ? a : b;
    case CLAMP: return a < b ? b : a > c ? c : a;
    case ABS: return a < 0 ? -a : a;
    case ABS_DIFF: return a < b ? b - a : a - b;
    case ADD_SAT: return saturate(a + b, element).bits;
    case SUB_SAT: return saturate(a - b, element).bits;
    case RHADD: return (a + b + 1) >> 1;
    case MUL_HI: return (unsigned __int128)a * (unsigned __int128)b >> size;
    case ROTATE: return shift ? pattern << shift | pattern >> (size - shift) : pattern;
    case POPCOUNT: return __builtin_popcountll(pattern);
    case CLZ: return pattern ? __builtin_clzll(pattern) - (64 - size) : size;
    default: abort();
    }
}

// A double has so many more digits than a float that rounding twice does no harm, except to a multiply-add.
static double compute_real(enum operation operation, enum element element, double a, double b, double c) {
    switch (operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case NEGATE: return -a;
    case FMA: return element == FLOAT ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case SQRT: return sqrt(a);
    case FABS: return fabs(a);
    case FLOOR: return floor(a);
    case RINT: return rint(a);
    case ROUND: return round(a);
    case MIN:
    case FMIN: return fmin(a, b);
    case MAX:
    case FMAX: return fmax(a, b);
    case CLAMP: return fmin(fmax(a, b), c);
    case FMOD: return fmod(a, b);
    case SIN: return sin(a);
    case EXP: return exp(a);
    case LOG: return log(a);
    case POW: return pow(a, b);
    default: abort();
    }
}

union number compute(enum operation operation, enum element element, const union number operands[3]) {
    if (is_real(element)) {
        double a = operands[0].real, b = operands[1].real;
        if (operation == IS_FINITE) return (union number){isfinite(a) != 0};
        if (is_test(operation)) return (union number){test(operation, b > a, a == b, a > b)};
        double result = compute_real(operation, element, a, b, operands[2].real);
        return (union number){.real = element == FLOAT ? (float)result : result};
    }
    wide a = widen(operands[0], element), b = widen(operands[1], element);
    if (is_test(operation)) return (union number){test(operation, b > a, a == b, a > b)};
    return wrap(compute_integer(operation, element, a, b, widen(operands[2], element)), element);
}
