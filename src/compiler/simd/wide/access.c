// Decides from the shape of its address how a load or store reaches the memory of all lanes. Small strides are
// interleaved accesses, as in Nuzman, Rosen and Zaks, "Auto-Vectorization of Interleaved Data for SIMD" (2006).
#include "compiler/simd/wide/analysis.h"

#include <stdlib.h>

enum { MAX_SPARSENESS = 4, MAX_SPAN = 256 }; // elements in a span for each that is wanted, and in all

static bool is_element(LLVMTypeRef type, bool is_alone) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind: return true;
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits == 1 ? is_alone : bits >= 8 && bits <= 64 && is_power_of_two(bits);
    }
    default: return false;
    }
}

static bool fits_span(const struct analysis *analysis, const struct access *access, bool is_store) {
    uint64_t distance = llabs(access->shape.stride), spacing = distance / access->element_size;
    if (distance % access->element_size || spacing < access->components) return false;
    if (spacing == access->components) return spacing * analysis->width <= MAX_SPAN;
    // The gaps may be another work-item's to write.
    if (is_store && !capabilities_of(analysis->job)->vectors.has_mask_registers) return false;
    return spacing <= MAX_SPARSENESS * access->components && spacing * analysis->width <= MAX_SPAN;
}

static bool flips_lane_number(const struct analysis *analysis, LLVMValueRef value) {
    if (LLVMGetInstructionOpcode(value) != LLVMXor || integer_bits(value) < 8) return false;
    unsigned moving = moving_operand(analysis, value);
    struct shape shape = shape_of(analysis, LLVMGetOperand(value, moving));
    return shape.kind == AFFINE && shape.stride == 1 && shape.zeros >= window_bits(analysis, 1) &&
           is_uniform(analysis, LLVMGetOperand(value, !moving));
}

const struct term *find_butterfly(const struct analysis *analysis, const struct address *address, size_t element_size) {
    const struct term *found = NULL;
    for (const struct term *term = address->terms; term < address->terms + address->count; term++) {
        if (is_uniform(analysis, term->value)) continue;
        if (found || term->scale != element_size || !flips_lane_number(analysis, term->value)) return NULL;
        found = term;
    }
    return found;
}

static bool is_butterfly(const struct analysis *analysis, const struct access *access) {
    if (access->components > 1 || access->element_size < 4 ||
        capabilities_of(analysis->job)->vectors.register_bits == 128)
        return false;
    if (access->shape.kind != VARYING && !access->shape.is_doubtful) return false;
    struct address address = decompose_address(analysis->job, access->address);
    return find_butterfly(analysis, &address, access->element_size);
}

struct access classify_access(const struct analysis *analysis, LLVMValueRef instruction) {
    bool is_store = LLVMIsAStoreInst(instruction);
    struct access access = {ACCESS_EACH_LANE, LLVMGetOperand(instruction, is_store),
                            LLVMTypeOf(is_store ? LLVMGetOperand(instruction, 0) : instruction)};
    access.shape = shape_of(analysis, access.address);
    if (LLVMGetVolatile(instruction) || LLVMIsAtomic(instruction)) return access;
    if (!is_element(scalar_of(access.type), !is_vector(access.type))) return access;
    if (component_count(access.type) > MAX_COMPONENTS) return access;
    access.components = component_count(access.type);
    access.element_size = size_of_type(analysis->job, scalar_of(access.type));

    if (is_butterfly(analysis, &access)) {
        access.kind = ACCESS_BUTTERFLY;
        access.spacing = 1;
    } else if (access.shape.kind == VARYING) {
        access.kind = ACCESS_SCATTERED;
    } else if (!access.shape.stride) {
        access.kind = ACCESS_SINGLE;
    } else if (fits_span(analysis, &access, is_store)) {
        access.kind = ACCESS_SPAN;
        access.spacing = llabs(access.shape.stride) / access.element_size;
    } else {
        access.kind = ACCESS_STRIDED;
    }
    return access;
}
