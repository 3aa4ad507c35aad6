// Large transfers of pageable memory. One thread cannot copy as fast as the link carries, so several each take pieces
// through two pinned blocks of their own: one block is on the link while the thread copies the other.
//
// Copies between two cards that are not trusted to do them directly (peers.c) are staged as uploads.
#include "device/cuda/gpu.h"

#include "base/gate.h"
#include "base/quota.h"
#include "platform/platform.h"

#include <stdlib.h>

#define BLOCK_SIZE (2 * MIB)
#define SMALLEST_PIECE (128 * KIB)
enum { MOST_THREADS = 10 };

struct block {
    char *memory;
    CUevent transferred;
    bool is_on_link;
    struct copy remainder; // of a download: from the block to the application's memory
};

struct stager {
    struct block blocks[2];
    struct stager *next;
};

// One pool for each direction, since the link carries both at once.
static struct workers pools[2];

static bool is_download(const struct work *work) { return work->copy.to.place == HOST_PLACE; }

// ---- Stagers ----

static cl_int equip(struct gpu *gpu, struct stager *stager) {
    for (struct block *block = stager->blocks; block < stager->blocks + 2; block++) {
        if (!block->memory) TRY(pool_take(&gpu->pinned_pool, BLOCK_SIZE, &block->memory));
        if (!block->transferred) TRY(CUDA(cuEventCreate, &block->transferred, CU_EVENT_DISABLE_TIMING));
    }
    return CL_SUCCESS;
}

static struct stager *take_stager(struct gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    struct stager *stager = gpu->free_stagers;
    if (stager) gpu->free_stagers = stager->next;
    pthread_mutex_unlock(&gpu->lock);
    return stager ?: calloc(1, sizeof *stager);
}

static void give_stager(struct gpu *gpu, struct stager *stager) {
    pthread_mutex_lock(&gpu->lock);
    stager->next = gpu->free_stagers;
    gpu->free_stagers = stager;
    pthread_mutex_unlock(&gpu->lock);
}

static cl_int find_stream(struct gpu *gpu, const struct copy *copy, CUstream *stream) {
    CUstream *own = &gpu->staging_streams[copy->to.place == HOST_PLACE];
    pthread_mutex_lock(&gpu->lock);
    cl_int status = *own ? CL_SUCCESS : CUDA(cuStreamCreate, own, CU_STREAM_NON_BLOCKING);
    *stream = *own;
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

cl_int staging_copy(struct gpu *gpu, const struct copy *copy) {
    TRY(gpu_enter(gpu));
    CUstream stream;
    cl_int status = find_stream(gpu, copy, &stream);
    if (status == CL_SUCCESS) status = issue_copy(gpu, copy, stream) ?: CUDA(cuStreamSynchronize, stream);
    gpu_leave();
    return status;
}

// ---- Pieces ----

static size_t piece_size(const struct work *work) {
    size_t share = round_up(region_size(work->copy.region) / MOST_THREADS + 1, SMALLEST_PIECE);
    return min_size(share, BLOCK_SIZE);
}

// Waits until a block is off the link, and delivers it if it was being downloaded.
static cl_int settle(const struct work *work, struct block *block) {
    struct gpu *gpu = work->ticket.gpu;
    TRY(gpu_check(gpu));
    if (!block->is_on_link) return CL_SUCCESS;
    block->is_on_link = false;
    TRY(CUDA(cuEventSynchronize, block->transferred) ?: gpu_check(gpu));
    if (is_download(work)) copy_on_host(&block->remainder, false);
    return CL_SUCCESS;
}

static cl_int send(const struct work *work, size_t index, struct block *block, CUstream stream) {
    struct copy piece = copy_piece(&work->copy, piece_size(work), index);
    struct relay relay = copy_relay(&piece, block->memory);
    if (is_download(work))
        block->remainder = relay.second;
    else if (piece.from.place == HOST_PLACE)
        copy_on_host(&relay.first, false);
    else
        TRY(staging_copy(gpu_of(device_at(piece.from.place)), &relay.first));
    TRY(issue_copy(work->ticket.gpu, is_download(work) ? &relay.first : &relay.second, stream));
    TRY(CUDA(cuEventRecord, block->transferred, stream));
    block->is_on_link = true;
    return CL_SUCCESS;
}

static cl_int send_pieces(struct work *work, struct stager *stager) {
    CUstream stream;
    TRY(equip(work->ticket.gpu, stager));
    TRY(find_stream(work->ticket.gpu, &work->copy, &stream));
    for (uint64_t index, end, turn = 0; work_claim(work, 1, &index, &end); turn++) {
        struct block *block = &stager->blocks[turn % 2];
        TRY(settle(work, block));
        TRY(send(work, index, block, stream));
    }
    return CL_SUCCESS;
}

static cl_int take_part(struct work *work) {
    struct gpu *gpu = work->ticket.gpu;
    struct stager *stager = take_stager(gpu);
    if (!stager) return OUT_OF_MEMORY();
    cl_int status = gpu_enter(gpu);
    if (status == CL_SUCCESS) {
        work_set_status(work, send_pieces(work, stager));
        for (int i = 0; i < 2; i++) work_set_status(work, settle(work, &stager->blocks[i]));
        gpu_leave();
    }
    give_stager(gpu, stager);
    return status;
}

static void run(struct task *task) {
    struct work *work = CONTAINER_OF(task, struct work, task);
    gate_enter(); // it takes the GPU's locks
    work_set_status(work, take_part(work));
    gate_leave();
}

// ---- The pools ----

static void start_pools(void) {
    unsigned threads = (unsigned)min_size(MOST_THREADS, max_size(usable_cores() * 3 / 4, 1));
    workers_init(&pools[false], "weft upload", threads, 0);
    workers_init(&pools[true], "weft download", threads, 0);
}

static struct workers *pool_for(const struct work *work) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_pools);
    return &pools[is_download(work)];
}

bool staging_submit(struct work *work) {
    struct workers *pool = pool_for(work);
    work->task.run = run;
    work->task.items = copy_piece_count(&work->copy, piece_size(work));
    work->task.seats = (unsigned)min_size(work->task.items, pool->limit);
    work->task.guests_allowed = true;
    return work_give_to(work, pool);
}

bool gpu_assist(struct work *work) { return workers_join(pool_for(work), &work->task); }
