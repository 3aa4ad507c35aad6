// Atomic operations, fences and barriers, as calls of OpenCL C's. Scopes and semantics may be computed at run time, so
// they are translated by instructions, which fold when they are constants.
#include "compiler/ir/dialect.h"
#include "compiler/spirv/reader.h"

struct translation {
    uint32_t from, to;
};

static const struct translation SCOPES[] = {
    {SpvScopeCrossDevice, SCOPE_ALL_DEVICES},
    {SpvScopeDevice, SCOPE_DEVICE},
    {SpvScopeWorkgroup, SCOPE_WORK_GROUP},
    {SpvScopeSubgroup, SCOPE_SUB_GROUP},
};

// The last that applies holds.
static const struct translation ORDERS[] = {
    {SpvMemorySemanticsAcquireMask, ORDER_ACQUIRE},
    {SpvMemorySemanticsReleaseMask, ORDER_RELEASE},
    {SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask, ORDER_ACQ_REL},
    {SpvMemorySemanticsAcquireReleaseMask, ORDER_ACQ_REL},
    {SpvMemorySemanticsSequentiallyConsistentMask, ORDER_SEQ_CST},
};

static const struct translation FENCES[] = {
    {SpvMemorySemanticsWorkgroupMemoryMask, LOCAL_MEM_FENCE},
    {SpvMemorySemanticsCrossWorkgroupMemoryMask, GLOBAL_MEM_FENCE},
    {SpvMemorySemanticsImageMemoryMask, IMAGE_MEM_FENCE},
};

static LLVMValueRef word(struct reader *reader, uint32_t value) { return integer(reader->job, 32, value); }

static LLVMValueRef equals(struct reader *reader, LLVMValueRef value, uint32_t number) {
    return LLVMBuildICmp(reader->builder, LLVMIntEQ, value, word(reader, number), "");
}

static LLVMValueRef has_bits(struct reader *reader, LLVMValueRef value, uint32_t bits) {
    return equals(reader, LLVMBuildAnd(reader->builder, value, word(reader, bits), ""), bits);
}

static struct argument next_scope(struct reader *reader) {
    LLVMValueRef given = next_integer(reader, 32), scope = word(reader, SCOPE_WORK_ITEM);
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++)
        scope = LLVMBuildSelect(reader->builder, equals(reader, given, SCOPES[i].from), word(reader, SCOPES[i].to),
                                scope, "");
    return named_argument(reader, scope, "memory_scope");
}

static struct argument order_of(struct reader *reader, LLVMValueRef semantics) {
    LLVMValueRef order = word(reader, ORDER_RELAXED);
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++)
        order = LLVMBuildSelect(reader->builder, has_bits(reader, semantics, ORDERS[i].from),
                                word(reader, ORDERS[i].to), order, "");
    return named_argument(reader, order, "memory_order");
}

static struct argument fences_of(struct reader *reader, LLVMValueRef semantics) {
    LLVMValueRef flags = word(reader, 0);
    for (size_t i = 0; i < COUNT_OF(FENCES); i++) {
        LLVMValueRef with = LLVMBuildOr(reader->builder, flags, word(reader, FENCES[i].to), "");
        flags = LLVMBuildSelect(reader->builder, has_bits(reader, semantics, FENCES[i].from), with, flags, "");
    }
    return number_argument(reader, flags, UNSIGNED);
}

static LLVMTypeRef nothing(struct reader *reader) { return LLVMVoidTypeInContext(reader->job->context); }

// ---- Atomic operations ----

// The operands that every one starts with.
struct atomic {
    struct operand pointer;
    struct argument scope, order;
};

// Producers give OpenCL C 1.2's atomic functions the scope of a work-group, though they hold for the device.
static struct atomic next_atomic(struct reader *reader) {
    struct atomic atomic = {next_pointer(reader)};
    atomic.scope = next_scope(reader);
    atomic.order = order_of(reader, next_integer(reader, 32));
    if (atomic.scope.value == word(reader, SCOPE_WORK_GROUP) && atomic.order.value == word(reader, ORDER_RELAXED))
        atomic.scope.value = word(reader, SCOPE_DEVICE);
    return atomic;
}

static struct argument object_of(struct reader *reader, const struct atomic *atomic, LLVMTypeRef type) {
    ENSURE(reader, !is_vector(type), "it needs a scalar");
    return pointer_argument(reader, atomic->pointer, type, reader->instruction->detail);
}

static LLVMValueRef modify_with(struct reader *reader, const struct atomic *atomic, LLVMValueRef operand,
                                LLVMTypeRef result) {
    return CALL_BUILTIN(reader, reader->instruction->text, result, object_of(reader, atomic, LLVMTypeOf(operand)),
                        number_argument(reader, operand, reader->instruction->detail), atomic->order, atomic->scope);
}

static LLVMValueRef modify(struct reader *reader) {
    struct atomic atomic = next_atomic(reader);
    return modify_with(reader, &atomic, next_value(reader, reader->type), reader->type);
}

static LLVMValueRef modify_by_one(struct reader *reader) {
    struct atomic atomic = next_atomic(reader);
    ENSURE(reader, reader->result->type->opcode == SpvOpTypeInt, "the result is not an integer");
    return modify_with(reader, &atomic, LLVMConstInt(reader->type, 1, false), reader->type);
}

static void read_store(struct reader *reader) {
    struct atomic atomic = next_atomic(reader);
    modify_with(reader, &atomic, next_operand(reader).value, nothing(reader));
}

static LLVMValueRef call_with_object(struct reader *reader, LLVMTypeRef object, LLVMTypeRef result) {
    struct atomic atomic = next_atomic(reader);
    return CALL_BUILTIN(reader, reader->instruction->text, result, object_of(reader, &atomic, object), atomic.order,
                        atomic.scope);
}

static LLVMValueRef load(struct reader *reader) { return call_with_object(reader, reader->type, reader->type); }

static LLVMValueRef set_flag(struct reader *reader) {
    return call_with_object(reader, integer_type(reader->job, 32), integer_type(reader->job, 1));
}

static void clear_flag(struct reader *reader) {
    call_with_object(reader, integer_type(reader->job, 32), nothing(reader));
}

// OpenCL C's function leaves the old value in a variable. A weak exchange could fail with that equal to the expected
// one.
static LLVMValueRef compare_exchange(struct reader *reader) {
    LLVMTypeRef type = reader->type;
    struct atomic atomic = next_atomic(reader);
    struct argument object = object_of(reader, &atomic, type), failure = order_of(reader, next_integer(reader, 32));
    struct argument desired = number_argument(reader, next_value(reader, type), UNSIGNED);
    struct operand expected = {build_variable(reader, type)};
    LLVMBuildStore(reader->builder, next_value(reader, type), expected.value);
    CALL_BUILTIN(reader, "atomic_compare_exchange_strong_explicit", integer_type(reader->job, 1), object,
                 pointer_argument(reader, expected, type, UNSIGNED), desired, atomic.order, failure, atomic.scope);
    return LLVMBuildLoad2(reader->builder, type, expected.value, "");
}

// ---- Fences and barriers ----

// In a work-group this is what producers make of mem_fence, often with no order.
static void read_fence(struct reader *reader) {
    struct argument scope = next_scope(reader);
    LLVMValueRef semantics = next_integer(reader, 32);
    struct argument flags = fences_of(reader, semantics), order = order_of(reader, semantics);
    if (scope.value == word(reader, SCOPE_WORK_GROUP))
        CALL_BUILTIN(reader, "mem_fence", nothing(reader), flags);
    else
        CALL_BUILTIN(reader, "atomic_work_item_fence", nothing(reader), flags, order, scope);
}

static void read_barrier(struct reader *reader) {
    const char *name = job_format(reader->job, "%s_barrier", next_group_kind(reader));
    struct argument scope = next_scope(reader), flags = fences_of(reader, next_integer(reader, 32));
    CALL_BUILTIN(reader, name, nothing(reader), flags, scope);
}

const struct instruction ATOMIC_INSTRUCTIONS[] = {
    {OP(AtomicLoad), load, UNSIGNED, "atomic_load_explicit"},
    {OP(AtomicStore), NULL, UNSIGNED, "atomic_store_explicit", read_store},
    {OP(AtomicExchange), modify, UNSIGNED, "atomic_exchange_explicit"},
    {OP(AtomicCompareExchange), compare_exchange, UNSIGNED},
    {OP(AtomicCompareExchangeWeak), compare_exchange, UNSIGNED},
    {OP(AtomicIIncrement), modify_by_one, UNSIGNED, "atomic_fetch_add_explicit"},
    {OP(AtomicIDecrement), modify_by_one, UNSIGNED, "atomic_fetch_sub_explicit"},
    {OP(AtomicIAdd), modify, UNSIGNED, "atomic_fetch_add_explicit"},
    {OP(AtomicISub), modify, UNSIGNED, "atomic_fetch_sub_explicit"},
    {OP(AtomicSMin), modify, SIGNED, "atomic_fetch_min_explicit"},
    {OP(AtomicUMin), modify, UNSIGNED, "atomic_fetch_min_explicit"},
    {OP(AtomicSMax), modify, SIGNED, "atomic_fetch_max_explicit"},
    {OP(AtomicUMax), modify, UNSIGNED, "atomic_fetch_max_explicit"},
    {OP(AtomicAnd), modify, UNSIGNED, "atomic_fetch_and_explicit"},
    {OP(AtomicOr), modify, UNSIGNED, "atomic_fetch_or_explicit"},
    {OP(AtomicXor), modify, UNSIGNED, "atomic_fetch_xor_explicit"},
    {OP(AtomicFAddEXT), modify, SIGNED, "atomic_fetch_add_explicit"},
    {OP(AtomicFMinEXT), modify, SIGNED, "atomic_fetch_min_explicit"},
    {OP(AtomicFMaxEXT), modify, SIGNED, "atomic_fetch_max_explicit"},
    {OP(AtomicFlagTestAndSet), set_flag, SIGNED, "atomic_flag_test_and_set_explicit"},
    {OP(AtomicFlagClear), NULL, SIGNED, "atomic_flag_clear_explicit", clear_flag},
    {OP(MemoryBarrier), .read = read_fence},
    {OP(ControlBarrier), .read = read_barrier},
    {0},
};
