#include "program/variant.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

// A kernel is compiled for the exact facts of its launches until it has had this many variants or this much time.
// After that it makes do with more general code.
enum { MOST_EXACT_VARIANTS = 4 };
#define MOST_EXACT_TIME (500 * MILLISECOND)

// Code for any image format and sampler is far slower, so those facts are the last to go.
enum { MOST_IMAGE_VARIANTS = 32 };

struct variant {
    struct launch_facts facts;
    struct loaded_kernel *kernel;
    bool is_borrowed;      // the code is the general variant's
    struct tuning *tuning; // or null
    struct variant *next;
};

struct variant_set {
    struct code_source *source;
    size_t index;
    struct variant *_Atomic variants; // newest first; launches read the list without the lock
    atomic_bool has_had_enough;
    pthread_mutex_t lock; // held while generating, so that two threads do not generate the same
    atomic_uint count;
    uint64_t time_spent;
};

struct variant_set *variant_set_create(struct code_source *source, size_t kernel) {
    struct variant_set *set = malloc(sizeof *set);
    if (set) *set = (struct variant_set){source, kernel, .lock = PTHREAD_MUTEX_INITIALIZER};
    return set;
}

void variant_set_free(struct variant_set *set) {
    if (!set) return;
    for (struct variant *variant = set->variants, *next; variant; variant = next) {
        next = variant->next;
        tuning_free(variant->tuning);
        if (!variant->is_borrowed) set->source->device->ops->unload(set->source->device, variant->kernel);
        free(variant);
    }
    free(set);
}

static bool same_local_size(const struct launch_facts *a, const struct launch_facts *b) {
    return !memcmp(a->local_size, b->local_size, sizeof a->local_size);
}

static bool same_images(const struct launch_facts *a, const struct launch_facts *b) {
    return !memcmp(a->images, b->images, sizeof a->images);
}

static const struct variant *find_exact(const struct variant_set *set, const struct launch_facts *facts) {
    const struct variant *variant = set->variants;
    while (variant &&
           !(same_local_size(&variant->facts, facts) && variant->facts.zero_offset == facts->zero_offset &&
             variant->facts.small_range == facts->small_range && variant->facts.non_temporal == facts->non_temporal &&
             variant->facts.uniform_groups == facts->uniform_groups && same_images(&variant->facts, facts)))
        variant = variant->next;
    return variant;
}

static bool can_run(const struct variant *variant, const struct launch_facts *launch) {
    const struct launch_facts *assumed = &variant->facts;
    if (assumed->zero_offset > launch->zero_offset || assumed->small_range > launch->small_range) return false;
    if (assumed->uniform_groups > launch->uniform_groups || assumed->non_temporal > launch->non_temporal) return false;
    if (!same_images(assumed, launch)) return false;
    if (assumed->local_size[0]) return same_local_size(assumed, launch);
    const uint32_t *size = launch->local_size;
    return (size_t)size[0] * size[1] * size[2] <= variant->kernel->max_group_size;
}

static const struct variant *find_usable(const struct variant_set *set, const struct launch_facts *facts) {
    const struct variant *variant = set->variants;
    while (variant && !can_run(variant, facts)) variant = variant->next;
    return variant;
}

static void count_variant(struct variant_set *set, uint64_t time) {
    set->time_spent += time;
    set->has_had_enough = ++set->count >= MOST_EXACT_VARIANTS || set->time_spent >= MOST_EXACT_TIME;
}

static cl_int load_variant(struct variant_set *set, struct variant *variant, struct text *log) {
    uint64_t start = clock_now();
    struct loaded_kernel *kernel;
    cl_int status = code_load(set->source, set->index, &variant->facts, log, &kernel);
    uint64_t time = clock_now() - start;
    count_variant(set, time);
    TRY(status);
    variant->kernel = kernel;
    variant->tuning = tuning_create(set->source, set->index, &variant->facts, kernel, time);
    return CL_SUCCESS;
}

// With the lock held.
static cl_int find_or_add(struct variant_set *set, const struct launch_facts *facts, struct text *log,
                          const struct variant **found) {
    *found = find_exact(set, facts);
    if (*found) return CL_SUCCESS;
    struct variant *variant = malloc(sizeof *variant);
    if (!variant) return OUT_OF_MEMORY();
    *variant = (struct variant){.facts = *facts, .next = set->variants};
    cl_int status = load_variant(set, variant, log);
    if (status == CL_SUCCESS)
        *found = set->variants = variant;
    else
        free(variant);
    return status;
}

// Foreign code has no variants: this is all there is, and null for any other.
static const struct loaded_kernel *foreign_kernel(const struct variant_set *set) {
    return set->source->foreign ? set->source->foreign->kernels[set->index] : NULL;
}

static cl_int find_general(struct variant_set *set, struct text *log, const struct loaded_kernel **kernel) {
    struct launch_facts facts = code_general_facts(set->source, set->index);
    const struct variant *general;
    TRY(WITH_LOCK(&set->lock, find_or_add(set, &facts, log, &general)));
    *kernel = general->kernel;
    return CL_SUCCESS;
}

cl_int variant_set_limits(struct variant_set *set, struct text *log, struct kernel_limits *limits) {
    const struct loaded_kernel *kernel = foreign_kernel(set);
    if (!kernel) TRY(find_general(set, log, &kernel));
    *limits = (struct kernel_limits){kernel->max_group_size, kernel->private_size};
    return CL_SUCCESS;
}

// A binary runs without compiling: where it has only the general code, a variant borrows that, and leaves better code
// to its tuning. With the lock held. The result is null if there is nothing to borrow.
static cl_int borrow_general(struct variant_set *set, const struct launch_facts *facts, struct text *log,
                             const struct variant **found) {
    struct launch_facts general_facts = code_general_facts(set->source, set->index), without_images = *facts;
    if (code_came_with_binary(set->source, set->index, facts) ||
        !code_came_with_binary(set->source, set->index, &general_facts))
        return CL_SUCCESS;
    const struct variant *general;
    TRY(find_or_add(set, &general_facts, log, &general));
    memset(without_images.images, 0, sizeof without_images.images);
    if (!can_run(general, &without_images)) return CL_SUCCESS;

    struct variant *variant = malloc(sizeof *variant);
    if (!variant) return OUT_OF_MEMORY();
    *variant = (struct variant){*facts, general->kernel, .is_borrowed = true, .next = set->variants};
    variant->tuning = tuning_create(set->source, set->index, &variant->facts, variant->kernel, 0);
    count_variant(set, 0);
    *found = set->variants = variant;
    return CL_SUCCESS;
}

static cl_int add_for_launch(struct variant_set *set, const struct launch_facts *facts, struct text *log,
                             const struct variant **variant) {
    *variant = find_exact(set, facts);
    if (!*variant) TRY(borrow_general(set, facts, log, variant));
    if (*variant) return CL_SUCCESS;
    if (set->has_had_enough) {
        struct launch_facts fewer = {.small_range = facts->small_range, .uniform_groups = facts->uniform_groups};
        memcpy(fewer.images, facts->images, sizeof fewer.images);
        TRY(find_or_add(set, &fewer, log, variant));
        // Otherwise it needs too many registers for so large a group, and only exact code is made to fit.
        if (can_run(*variant, facts)) return CL_SUCCESS;
    }
    return find_or_add(set, facts, log, variant);
}

cl_int variant_set_select(struct variant_set *set, const struct launch_facts *facts,
                          const struct loaded_kernel **kernel, struct tuning **tuning) {
    *tuning = NULL;
    if ((*kernel = foreign_kernel(set))) return CL_SUCCESS;
    const struct variant *variant = find_exact(set, facts);
    if (!variant && set->has_had_enough) variant = find_usable(set, facts);
    if (!variant && facts->images[0] && set->count >= MOST_IMAGE_VARIANTS) {
        struct launch_facts fewer = *facts;
        memset(fewer.images, 0, sizeof fewer.images);
        return variant_set_select(set, &fewer, kernel, tuning);
    }
    if (!variant) {
        struct text log = {0};
        cl_int status = WITH_LOCK(&set->lock, add_for_launch(set, facts, &log, &variant));
        if (status == CL_BUILD_PROGRAM_FAILURE)
            status = FAIL(CL_OUT_OF_RESOURCES, "the kernel cannot be compiled for this launch: %s", failure_reason());
        text_free(&log);
        TRY(status);
    }
    *kernel = variant->kernel;
    *tuning = variant->tuning;
    return CL_SUCCESS;
}
