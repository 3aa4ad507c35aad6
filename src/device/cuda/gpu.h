// What the files of the GPU device share.
#pragma once

#include "base/pool.h"
#include "device/cuda/libcuda.h"
#include "device/device.h"

// CUDA feeds a card through eight hardware queues by default. More streams would share them.
enum { MAX_STREAMS = 8 };

enum { BOUNCE_CLASSES = 3 };

// The bytes of managed memory that are kept for reuse.
#define MANAGED_POOL (32 * MIB)

// A CUDA event. It is reused but never destroyed, so waiting on one that has been given up is only ever too cautious.
struct mark {
    CUevent event;
    bool is_timed;
    struct mark *next;
};

// The end of the work that one of the application's streams had at some time.
struct stream_point {
    struct object object;
    struct gpu *gpu;
    struct mark *mark;
};

struct stream {
    struct gpu *gpu;
    CUstream handle;
    CUevent latest; // recorded when another stream has to wait for work that has no mark after it

    // Held while issuing, which blocks once CUDA's own queue is full.
    pthread_mutex_t issue_lock;
    bool owes_mark;  // someone may wait for work since the last mark
    size_t unmarked; // works since then

    // Under the GPU's lock.
    unsigned claims;           // threads that are about to add work
    struct work *first, *last; // that has not been seen to end
    uint64_t submitted;        // works are numbered from 1
    uint64_t waiting;          // the last that waits for another stream
    _Atomic uint64_t ended;    // all up to this one have
};

struct engine_streams {
    struct stream streams[MAX_STREAMS];
    unsigned count;
    unsigned turn;
};

struct card {
    struct _cl_device_id device;
    int ordinal;
    CUdevice handle;
    size_t max_pitch;
    struct gpu *_Atomic gpu;
    atomic_bool corrupts[MAX_PLACES]; // what it exchanges directly with the card at that place
};

// What Weft has in a card's primary context, until that is reset. It is never freed, since objects point to it.
struct gpu {
    cl_device_id device;
    struct gpu *earlier; // that it replaces
    unsigned earlier_resets;
    atomic_bool was_reset;
    struct pool device_pool, pinned_pool, managed_pool;

    pthread_mutex_t room_lock; // of these four
    size_t allocated;          // bytes of device memory, the pool's included
    size_t promised;           // to allocations of it that are under way
    size_t reserved;           // for managed memory
    size_t room;               // what the three may come to together, as far as is known

    pthread_mutex_t open_lock; // of setting up the context
    _Atomic CUcontext context;
    unsigned long long id; // of the context, or else of the canary
    char *canary;
    struct gpu *_Atomic trusted[MAX_PLACES]; // the peers that have passed the test with it

    pthread_mutex_t bounce_lock;
    struct bounce_blocks {
        bool is_claimed;
        char *free; // each free block starts with the address of the next
    } bounce_blocks[BOUNCE_CLASSES];

    pthread_mutex_t lock; // of what follows
    struct engine_streams engines[ENGINE_COUNT];
    struct mark *free_marks[2]; // by is_timed
    struct mark *anchor;        // a timed mark, and the host's time when the GPU reached it
    uint64_t anchor_time;
    CUstream staging_streams[2]; // by whether they download
    struct stager *free_stagers;
};

static inline struct card *card_of(cl_device_id device) { return (struct card *)device; }
static inline struct gpu *gpu_of(cl_device_id device) { return card_of(device)->gpu; }

// context.c
void gpu_wake(cl_device_id device);
unsigned gpu_count_resets(cl_device_id device);

// Gives the card a new GPU in the place of `old`, which may be null, unless another thread just has.
cl_int gpu_renew(struct card *card, struct gpu *old);

// After a reset, none of the GPU's handles and none of its memory may be used. Both ask CUDA, and the second fails
// then.
bool gpu_was_reset(struct gpu *gpu);
cl_int gpu_check(struct gpu *gpu);

// The GPU's primary context is current between these two, and afterwards the thread's own is again.
cl_int gpu_enter(struct gpu *gpu);
void gpu_leave(void);

// gpu_enter for a caller that has just found that there was no reset.
cl_int gpu_enter_unchecked(struct gpu *gpu);

// gpu_enter for a context that is open, where there is nobody to tell that CUDA has ended.
static inline bool gpu_reenter(struct gpu *gpu) {
    return !gpu_was_reset(gpu) && cuda.cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS;
}

// memory.c
void gpu_init_memory(struct gpu *gpu);
cl_int gpu_allocate(cl_device_id device, enum memory_kind kind, size_t size, char **address);
void gpu_free(cl_device_id device, enum memory_kind kind, char *address, size_t size);
void gpu_trim(cl_device_id device);

// Whether a host address is pinned or managed, so that work in a stream can touch it.
bool is_in_reach(char *address);

// A copy onto itself, which brings its pages to its destination's place.
static inline bool is_prefetch(const struct copy *copy) { return copy->to.address == copy->from.address; }
cl_int issue_prefetch(const struct gpu *gpu, const struct copy *copy, CUstream stream);

// room.c. The first two go round each allocation of device memory, and the third before it is freed.
cl_int room_promise(struct gpu *gpu, size_t size);
void room_settle(struct gpu *gpu, size_t size, bool is_allocated);
void room_give(struct gpu *gpu, size_t size);
cl_int gpu_reserve(cl_device_id device, size_t size);
void gpu_unreserve(cl_device_id device, size_t size);

// assemble.c
void gpu_assemble(cl_device_id device, struct kernel_code *code);

// kernel.c
cl_int gpu_load(cl_device_id device, const struct kernel_code *code, struct text *log, struct loaded_kernel **kernel);
void gpu_unload(cl_device_id device, struct loaded_kernel *kernel);
cl_int issue_launch(const struct gpu *gpu, const struct launch *launch, CUstream stream);

// foreign.c
cl_int gpu_load_foreign(cl_device_id device, struct blob image, struct text *log, struct foreign_code **code);
void gpu_unload_foreign(cl_device_id device, struct foreign_code *code);

// transfer.c
void gpu_prepare(struct work *work);
void gpu_retire(struct work *work);
cl_int issue_copy(const struct gpu *gpu, const struct copy *copy, CUstream stream);
cl_int issue_transfer(const struct gpu *gpu, const struct work *work, CUstream stream);
cl_int issue_fill(const struct fill *fill, CUstream stream);

// The bytes of a pattern longer than four that are set a word at a time, with a stride.
#define LONGEST_STRIDED_FILL (256 * KIB)

// The bytes of a copy that CUDA can take as one box, and a copy that is no larger than that as such a box.
size_t largest_box(const struct gpu *gpu, const struct copy *copy);
CUDA_MEMCPY3D describe_box(const struct copy *copy);

// graph.c
bool gpu_can_batch(const struct work *work);
cl_int gpu_prepare_batch(cl_device_id device, struct batch *batch);
cl_int issue_batch(const struct batch *batch, CUstream stream);

// bounce.c: small pinned blocks. Taking one returns null if none is free.
enum { LARGEST_BOUNCE = 256 * KIB };
char *bounce_take(struct gpu *gpu, size_t size);
void bounce_give(struct gpu *gpu, char *block, size_t size);

// staging.c
bool staging_submit(struct work *work);
bool gpu_assist(struct work *work);

// Does a copy that involves the GPU and no pageable memory, and waits for it.
cl_int staging_copy(struct gpu *gpu, const struct copy *copy);

// peers.c
bool gpu_trusts(cl_device_id device, cl_device_id other);

// stream.c
bool gpu_submit(struct work *work, struct work *const *after, size_t after_count);

// Has any stream wait for work that is in one of Weft's.
cl_int stream_wait_for(CUstream stream, const struct work *earlier);

// sharing.c
extern const struct sharing_ops GPU_SHARING;

// poll.c
struct work *gpu_poll(cl_device_id device);

// mark.c. The first takes the GPU's lock, and the others need it held.
cl_int mark_record(struct stream *stream, bool is_timed, struct mark **mark);
void mark_give_back(struct gpu *gpu, struct mark *mark);

// Sets the times of a timed work that has ended, and gives up its marks.
void marks_retire(struct gpu *gpu, struct work *work);
