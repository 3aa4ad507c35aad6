// Widens loads and stores. An inactive lane's address is never touched, nothing is read before the first active
// lane's bytes or after the last one's, and no byte is written that no lane writes.
#include "compiler/simd/wide/widen.h"

enum { MAX_ELEMENTS = MAX_COMPONENTS * MAX_CPU_WIDTH };

struct transfer {
    struct widener *widener;
    LLVMValueRef instruction;
    struct access access;
    LLVMTypeRef element; // as it lies in memory
    LLVMValueRef stored; // in wide form; null for a load
};

// ---- Intrinsics ----

// `data` is null for a load.
static LLVMValueRef build_masked(const struct transfer *transfer, const char *name, LLVMTypeRef type,
                                 LLVMValueRef address, LLVMValueRef mask, LLVMValueRef data) {
    struct job *job = transfer->widener->job;
    LLVMTypeRef types[] = {type, LLVMTypeOf(address)};
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(job->module, LLVMLookupIntrinsicID(name, strlen(name)), types, 2);
    LLVMValueRef call = build_call_to(
        job, callee,
        data ? (LLVMValueRef[]){data, address, mask} : (LLVMValueRef[]){address, mask, LLVMConstNull(type)}, 3);
    add_attribute(job, call, data ? 2 : 1, "align",
                  min_size(LLVMGetAlignment(transfer->instruction), transfer->access.element_size));
    return call;
}

// A null mask stands for all elements.
static LLVMValueRef move_vector(const struct transfer *transfer, LLVMTypeRef type, LLVMValueRef address,
                                LLVMValueRef mask, LLVMValueRef data) {
    LLVMBuilderRef builder = transfer->widener->builder;
    if (mask) return build_masked(transfer, data ? "llvm.masked.store" : "llvm.masked.load", type, address, mask, data);
    LLVMValueRef move = data ? LLVMBuildStore(builder, data, address) : LLVMBuildLoad2(builder, type, address, "");
    LLVMSetAlignment(move, min_size(LLVMGetAlignment(transfer->instruction), transfer->access.element_size));
    return move;
}

// ---- Components ----

static LLVMValueRef stored_component(const struct transfer *transfer, unsigned index) {
    struct widener *widener = transfer->widener;
    if (is_vector(transfer->access.type)) return LLVMBuildExtractValue(widener->builder, transfer->stored, index, "");
    return LLVMBuildZExtOrBitCast(widener->builder, transfer->stored, wide_type(widener, transfer->element), "");
}

// `loaded` is null for the first.
static LLVMValueRef add_component(const struct transfer *transfer, LLVMValueRef loaded, unsigned index,
                                  LLVMValueRef component) {
    LLVMBuilderRef builder = transfer->widener->builder;
    LLVMTypeRef type = wide_type(transfer->widener, transfer->access.type);
    if (!is_vector(transfer->access.type)) return LLVMBuildTruncOrBitCast(builder, component, type, "");
    return LLVMBuildInsertValue(builder, loaded ?: LLVMGetPoison(type), component, index, "");
}

// Joins vectors of one length end to end, using up the array. The result may have poison after them.
static LLVMValueRef concatenate(struct widener *widener, LLVMValueRef *vectors, unsigned count) {
    int indices[MAX_ELEMENTS];
    for (; count > 1; count = (count + 1) / 2) {
        unsigned length = 2 * LLVMGetVectorSize(LLVMTypeOf(vectors[0]));
        for (unsigned i = 0; i < length; i++) indices[i] = (int)i;
        for (unsigned i = 0; i < count; i += 2)
            vectors[i / 2] = build_shuffle(widener, vectors[i], i + 1 < count ? vectors[i + 1] : NULL, indices, length);
    }
    return vectors[0];
}

// ---- Spans: the elements of all lanes in the order of memory ----

struct span {
    unsigned spacing;
    bool is_reversed;
};

// Also the lane that has that place.
static unsigned place_of(const struct transfer *transfer, struct span span, unsigned lane) {
    return span.is_reversed ? transfer->widener->width - 1 - lane : lane;
}

static LLVMValueRef unpack_span(const struct transfer *transfer, struct span span, LLVMValueRef data) {
    struct widener *widener = transfer->widener;
    LLVMValueRef loaded = NULL;
    for (unsigned component = 0; component < transfer->access.components; component++) {
        int indices[MAX_CPU_WIDTH];
        for (unsigned lane = 0; lane < widener->width; lane++)
            indices[lane] = (int)(place_of(transfer, span, lane) * span.spacing + component);
        loaded =
            add_component(transfer, loaded, component, build_shuffle(widener, data, NULL, indices, widener->width));
    }
    return loaded;
}

static LLVMValueRef pack_span(const struct transfer *transfer, struct span span) {
    struct widener *widener = transfer->widener;
    unsigned count = transfer->access.components, length = span.spacing * widener->width;
    LLVMValueRef *components = job_allocate(widener->job, count, sizeof *components);
    for (unsigned i = 0; i < count; i++) components[i] = stored_component(transfer, i);
    int indices[MAX_ELEMENTS];
    for (unsigned i = 0; i < length; i++) {
        unsigned component = i % span.spacing, lane = place_of(transfer, span, i / span.spacing);
        indices[i] = component < count ? (int)(component * widener->width + lane) : -1;
    }
    return build_shuffle(widener, concatenate(widener, components, count), NULL, indices, length);
}

// Null if it covers all elements. A load of all lanes reads the gaps between them too.
static LLVMValueRef span_mask(const struct transfer *transfer, struct span span, LLVMValueRef mask) {
    struct widener *widener = transfer->widener;
    unsigned count = transfer->access.components, length = span.spacing * widener->width;
    if (is_full(mask) && count == span.spacing) return NULL;
    int indices[MAX_ELEMENTS];
    for (unsigned i = 0; i < length; i++) {
        bool is_wanted = i % span.spacing < count || (is_full(mask) && !transfer->stored && i < length - span.spacing);
        indices[i] = (int)(is_wanted ? place_of(transfer, span, i / span.spacing) : widener->width);
    }
    return build_shuffle(widener, mask, LLVMConstNull(LLVMTypeOf(mask)), indices, length);
}

static LLVMValueRef move_span(const struct transfer *transfer, LLVMValueRef mask) {
    struct widener *widener = transfer->widener;
    struct span span = {transfer->access.spacing, transfer->access.shape.stride < 0};
    LLVMValueRef lowest = integer(widener->job, 32, place_of(transfer, span, 0));
    LLVMValueRef address = build_affine_lane(widener, transfer->access.address, lowest);
    LLVMTypeRef type = LLVMVectorType(transfer->element, span.spacing * widener->width);
    LLVMValueRef data = transfer->stored ? pack_span(transfer, span) : NULL;
    LLVMValueRef moved = move_vector(transfer, type, address, span_mask(transfer, span, mask), data);
    return transfer->stored ? NULL : unpack_span(transfer, span, moved);
}

// ---- Other patterns ----

// Of several lanes that store to one address, the last wins.
static LLVMValueRef move_single(const struct transfer *transfer) {
    struct widener *widener = transfer->widener;
    LLVMValueRef address = scalar_for(widener, transfer->access.address);
    if (!transfer->stored) return build_spread(widener, build_copy(widener, transfer->instruction, &address));
    LLVMValueRef value = LLVMGetOperand(transfer->instruction, 0);
    LLVMValueRef lane = build_last_lane(widener, build_mask_bits(widener, widener->mask));
    value = shape_of(widener->analysis, value).kind < LIKELY
                ? build_affine_lane(widener, value, lane)
                : build_extract_lane(widener, transfer->access.type, transfer->stored, lane);
    build_copy(widener, transfer->instruction, (LLVMValueRef[]){value, address});
    return NULL;
}

// It has room for an address in each lane, or for the largest access.
static LLVMValueRef shared_slot(struct widener *widener, LLVMValueRef *slot) {
    if (*slot) return *slot;
    LLVMTypeRef type = LLVMArrayType2(integer_type(widener->job, 64), max_size(widener->width, MAX_COMPONENTS));
    *slot = add_slot(widener, LLVMGetPoison(type), NULL);
    LLVMSetAlignment(*slot, widener->processor.register_bits / 8);
    return *slot;
}

// Reading addresses back from the stack takes fewer operations than extracting them, and being volatile keeps LLVM from
// doing that instead. Inactive lanes are pointed at spare bytes, so that no branch is needed.
static LLVMValueRef spill_addresses(const struct transfer *transfer, LLVMValueRef mask) {
    struct widener *widener = transfer->widener;
    LLVMValueRef addresses = vector_for(widener, transfer->access.address);
    if (!is_full(mask)) {
        LLVMValueRef spare = LLVMBuildPointerCast(widener->builder, shared_slot(widener, &widener->spare),
                                                  LLVMTypeOf(transfer->access.address), "");
        addresses = build_blend(widener, mask, addresses, build_spread(widener, spare));
    }
    LLVMValueRef slot = shared_slot(widener, &widener->addresses);
    LLVMSetAlignment(LLVMBuildStore(widener->builder, addresses, slot), LLVMGetAlignment(slot));
    return slot;
}

static LLVMValueRef lane_address(const struct transfer *transfer, LLVMValueRef spilled, unsigned lane) {
    struct widener *widener = transfer->widener;
    if (!spilled) return build_affine_lane(widener, transfer->access.address, integer(widener->job, 32, lane));
    LLVMValueRef address = LLVMBuildLoad2(widener->builder, LLVMTypeOf(transfer->access.address),
                                          build_field_address(widener->job, spilled, lane * sizeof(uint64_t)), "");
    LLVMSetVolatile(address, true);
    return address;
}

static LLVMValueRef move_each_element(const struct transfer *transfer, LLVMValueRef spilled) {
    struct widener *widener = transfer->widener;
    LLVMValueRef data =
        transfer->stored ? stored_component(transfer, 0) : LLVMGetPoison(wide_type(widener, transfer->element));
    for (unsigned lane = 0; lane < widener->width; lane++) {
        LLVMValueRef index = integer(widener->job, 32, lane), address = lane_address(transfer, spilled, lane);
        if (transfer->stored)
            move_vector(transfer, transfer->element, address, NULL,
                        LLVMBuildExtractElement(widener->builder, data, index, ""));
        else
            data = LLVMBuildInsertElement(widener->builder, data,
                                          move_vector(transfer, transfer->element, address, NULL, NULL), index, "");
    }
    return transfer->stored ? NULL : add_component(transfer, NULL, 0, data);
}

// A plain move for each lane, at addresses that are spilled, or affine if that is null.
static LLVMValueRef move_each(const struct transfer *transfer, LLVMValueRef spilled) {
    struct widener *widener = transfer->widener;
    unsigned count = transfer->access.components;
    if (count == 1) return move_each_element(transfer, spilled);
    struct span span = {count};
    LLVMTypeRef type = LLVMVectorType(transfer->element, count);
    LLVMValueRef data = transfer->stored ? pack_span(transfer, span) : NULL, pieces[MAX_CPU_WIDTH];
    for (unsigned lane = 0; lane < widener->width; lane++) {
        int indices[MAX_COMPONENTS];
        for (unsigned i = 0; i < count; i++) indices[i] = (int)(lane * count + i);
        LLVMValueRef piece = data ? build_shuffle(widener, data, NULL, indices, count) : NULL;
        pieces[lane] = move_vector(transfer, type, lane_address(transfer, spilled, lane), NULL, piece);
    }
    return data ? NULL : unpack_span(transfer, span, concatenate(widener, pieces, widener->width));
}

// The processor's own gather or scatter, of one component.
static LLVMValueRef move_scattered(const struct transfer *transfer, LLVMValueRef mask) {
    LLVMValueRef addresses = vector_for(transfer->widener, transfer->access.address);
    LLVMTypeRef type = wide_type(transfer->widener, transfer->element);
    if (!transfer->stored)
        return add_component(transfer, NULL, 0,
                             build_masked(transfer, "llvm.masked.gather", type, addresses, mask, NULL));
    build_masked(transfer, "llvm.masked.scatter", type, addresses, mask, stored_component(transfer, 0));
    return NULL;
}

// ---- Choosing ----

static bool can_gather(const struct transfer *transfer) {
    return transfer->widener->processor.has_mask_registers && transfer->access.element_size >= 4;
}

static LLVMValueRef move_anywhere(const struct transfer *transfer, LLVMValueRef mask) {
    if (can_gather(transfer) && transfer->widener->processor.has_fast_gathers && transfer->access.components == 1)
        return move_scattered(transfer, mask);
    return move_each(transfer, spill_addresses(transfer, mask));
}

// The least code, for what seldom runs.
static LLVMValueRef move_rarely(const struct transfer *transfer) {
    struct widener *widener = transfer->widener;
    bool is_short = can_gather(transfer) && transfer->access.components == 1;
    return is_short ? move_scattered(transfer, widener->mask) : repeat_for_lanes(widener, transfer->instruction);
}

static bool has_masked_moves(const struct transfer *transfer) {
    const struct processor *processor = &transfer->widener->processor;
    return processor->has_mask_registers || (processor->register_bits > 128 && transfer->access.element_size >= 4);
}

static LLVMValueRef move_all_lanes(const struct transfer *transfer) {
    return transfer->access.kind == ACCESS_SPAN ? move_span(transfer, full_mask(transfer->widener))
                                                : move_each(transfer, NULL);
}

// AVX2's masked stores are slow on AMD's processors, and spreading a mask over a span takes time everywhere.
static bool is_cheap_under_mask(const struct transfer *transfer) {
    if (transfer->access.kind != ACCESS_SPAN || transfer->access.spacing > 1) return false;
    return transfer->widener->processor.has_mask_registers || (has_masked_moves(transfer) && !transfer->stored);
}

static LLVMValueRef move_as_planned(const struct transfer *transfer) {
    struct widener *widener = transfer->widener;
    LLVMValueRef mask = widener->mask;
    if (transfer->access.kind == ACCESS_SINGLE) return move_single(transfer);
    if (transfer->access.kind == ACCESS_SCATTERED) return move_anywhere(transfer, mask);
    if (is_full(mask)) return move_all_lanes(transfer);
    if (is_cheap_under_mask(transfer)) return move_span(transfer, mask);
    struct fork fork = fork_if_likely(widener, build_all(widener, mask));
    fork_else(widener, &fork, move_all_lanes(transfer));
    bool has_span = transfer->access.kind == ACCESS_SPAN && has_masked_moves(transfer);
    return fork_join(widener, &fork, has_span ? move_span(transfer, mask) : move_rarely(transfer));
}

static void remark_on_access(const struct transfer *transfer) {
    struct simd_kernel *kernel = transfer->widener->kernel;
    const struct access *access = &transfer->access;
    const char *name = transfer->stored ? "scatter" : "gather";
    if (access->kind == ACCESS_EACH_LANE)
        remark(kernel, transfer->instruction, "this %s runs lane by lane", transfer->stored ? "store" : "load");
    else if (access->kind == ACCESS_SCATTERED)
        remark(kernel, transfer->instruction, "%s", name);
    else if (access->kind == ACCESS_STRIDED)
        remark(kernel, transfer->instruction, "%s with a stride of %ld bytes", name, access->shape.stride);
}

LLVMValueRef widen_access(struct widener *widener, LLVMValueRef instruction) {
    struct transfer transfer = {widener, instruction, classify_access(widener->analysis, instruction)};
    transfer.element = scalar_of(transfer.access.type);
    if (transfer.element == integer_type(widener->job, 1)) transfer.element = integer_type(widener->job, 8);
    if (LLVMIsAStoreInst(instruction)) transfer.stored = vector_for(widener, LLVMGetOperand(instruction, 0));
    remark_on_access(&transfer);
    if (transfer.access.kind == ACCESS_EACH_LANE) return repeat_for_lanes(widener, instruction);
    if (transfer.access.shape.kind != LIKELY) return move_as_planned(&transfer);

    LLVMValueRef holds = LLVMBuildFreeze(widener->builder, holds_for(widener, transfer.access.address), "");
    struct fork fork = fork_if_likely(widener, holds);
    fork_else(widener, &fork, move_as_planned(&transfer));
    return fork_join(widener, &fork,
                     transfer.access.shape.is_doubtful ? move_anywhere(&transfer, widener->mask)
                                                       : move_rarely(&transfer));
}
