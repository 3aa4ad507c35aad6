// Finds out whether two cards can be trusted to exchange data directly.
//
// CUDA's programming guide warns that under an IOMMU such transfers corrupt memory with no error, and no query tells of
// that. So a pattern is sent each way before a pair of cards carries any data.
#include "device/cuda/gpu.h"

#include "base/log.h"

#define PATTERN_SIZE MIB
#define PATTERN_WORDS (PATTERN_SIZE / sizeof(uint64_t))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // held during a test

// ---- The pattern ----

// A card's part in a test.
struct side {
    struct gpu *gpu;
    char *block;
    bool has_enabled; // direct access to the other card, which was not enabled before
};

static uint64_t word_at(size_t index, const struct side *sender) {
    return (index + PATTERN_WORDS * sender->gpu->device->place) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct location location_of(const struct side *side, size_t offset) {
    return (struct location){.address = side->block + offset, .place = side->gpu->device->place};
}

static cl_int copy_row(const struct side *by, struct location to, struct location from, size_t size) {
    return staging_copy(by->gpu, &(struct copy){to, from, {size, 1, 1}});
}

// The receiver starts with every bit wrong. CUDA may send a short copy another way than a long one.
static cl_int send_pattern(const struct side *to, const struct side *from, uint64_t *words, bool *is_intact) {
    enum { SHORT = 200 };
    struct location host = {.address = (char *)words, .place = HOST_PLACE};
    for (size_t i = 0; i < PATTERN_WORDS; i++) words[i] = word_at(i, from);
    TRY(copy_row(from, location_of(from, 0), host, PATTERN_SIZE));
    for (size_t i = 0; i < PATTERN_WORDS; i++) words[i] = ~words[i];
    TRY(copy_row(to, location_of(to, 0), host, PATTERN_SIZE));
    TRY(copy_row(to, location_of(to, 0), location_of(from, 0), SHORT));
    TRY(copy_row(to, location_of(to, SHORT), location_of(from, SHORT), PATTERN_SIZE - SHORT));
    TRY(copy_row(to, host, location_of(to, 0), PATTERN_SIZE));
    for (size_t i = 0; i < PATTERN_WORDS; i++) *is_intact &= words[i] == word_at(i, from);
    return CL_SUCCESS;
}

static cl_int exchange_patterns(const struct side sides[2], bool *is_intact) {
    char *words;
    TRY(pool_take(&sides[0].gpu->pinned_pool, PATTERN_SIZE, &words));
    *is_intact = true;
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < 2 && status == CL_SUCCESS; i++)
        status = send_pattern(&sides[i], &sides[!i], (uint64_t *)words, is_intact);
    pool_give(&sides[0].gpu->pinned_pool, words, PATTERN_SIZE);
    return status;
}

// ---- Direct access ----

// Cards that lack it are tested too. CUDA then goes through the host by itself.
static void enable_access(struct side *side, const struct gpu *peer) {
    CUdevice own = card_of(side->gpu->device)->handle, other = card_of(peer->device)->handle;
    int is_possible = 0;
    if (own != other) cuda.cuDeviceCanAccessPeer(&is_possible, own, other);
    if (!is_possible || !gpu_reenter(side->gpu)) return;
    side->has_enabled = cuda.cuCtxEnablePeerAccess(peer->context, 0) == CUDA_SUCCESS;
    gpu_leave();
}

static void disable_access(const struct side *side, const struct gpu *peer) {
    if (!side->has_enabled || !gpu_reenter(side->gpu)) return;
    cuda.cuCtxDisablePeerAccess(peer->context);
    gpu_leave();
}

static cl_int run_test(struct side sides[2], bool *is_intact) {
    for (int i = 0; i < 2; i++) {
        TRY(gpu_check(sides[i].gpu));
        TRY(pool_take(&sides[i].gpu->device_pool, PATTERN_SIZE, &sides[i].block));
    }
    for (int i = 0; i < 2; i++) enable_access(&sides[i], sides[!i].gpu);
    return exchange_patterns(sides, is_intact);
}

// ---- Verdicts ----

static bool is_trusted(const struct gpu *gpu, const struct gpu *peer) {
    return gpu->trusted[peer->device->place] == peer;
}

static bool is_condemned(const struct gpu *gpu, const struct gpu *peer) {
    return card_of(gpu->device)->corrupts[peer->device->place];
}

// A test that could not run, as for lack of memory, leaves no verdict.
static void test_pair(struct gpu *first, struct gpu *second) {
    struct side sides[] = {{first}, {second}};
    bool is_intact = false, has_run = run_test(sides, &is_intact) == CL_SUCCESS;
    clear_reason();
    for (int i = 0; i < 2; i++) {
        struct gpu *gpu = sides[i].gpu, *peer = sides[!i].gpu;
        if (sides[i].block) pool_give(&gpu->device_pool, sides[i].block, PATTERN_SIZE);
        if (has_run && is_intact)
            gpu->trusted[peer->device->place] = peer;
        else
            disable_access(&sides[i], peer);
        card_of(gpu->device)->corrupts[peer->device->place] = has_run && !is_intact;
    }
    if (has_run && !is_intact)
        log_message(LOG_INFO,
                    "CUDA's devices %d and %d corrupt what they exchange directly, so it goes through the host",
                    card_of(first->device)->ordinal, card_of(second->device)->ordinal);
}

bool gpu_trusts(cl_device_id device, cl_device_id other) {
    struct gpu *gpu = gpu_of(device), *peer = gpu_of(other);
    if (is_trusted(gpu, peer)) return true;
    if (is_condemned(gpu, peer) || device->has_left) return false;
    pthread_mutex_lock(&lock);
    if (!is_trusted(gpu, peer) && !is_condemned(gpu, peer)) test_pair(gpu, peer);
    pthread_mutex_unlock(&lock);
    return is_trusted(gpu, peer);
}
