// Puts work into streams.
//
// Streams belong to the GPU and not to a queue. Work follows its dependency into the same stream when it can, since
// that costs nothing, and takes an idle stream otherwise. So a chain stays in one stream whichever queues it crosses,
// and independent work spreads out.
#include "device/cuda/gpu.h"

#include "base/clock.h"

// A stream that never runs dry is still seen to make progress.
enum { MOST_UNMARKED = 64 };

// ---- Choosing a stream ----

static enum engine engine_of(const struct work *work) {
    return work->kind == WORK_COPY ? transfer_engine(&work->copy) : ENGINE_COMPUTE;
}

static cl_int add_stream(struct gpu *gpu, struct engine_streams *engine, struct stream **stream) {
    *stream = &engine->streams[engine->count];
    (*stream)->gpu = gpu;
    if (!(*stream)->handle) TRY(CUDA(cuStreamCreate, &(*stream)->handle, CU_STREAM_NON_BLOCKING));
    TRY(CUDA(cuEventCreate, &(*stream)->latest, CU_EVENT_DISABLE_TIMING));
    pthread_mutex_init(&(*stream)->issue_lock, NULL);
    engine->count++;
    return CL_SUCCESS;
}

static struct stream *stream_to_follow(struct engine_streams *engine, struct work *const *after, size_t count) {
    for (size_t i = count; i-- > 0;) {
        for (struct stream *stream = engine->streams; stream < engine->streams + engine->count; stream++)
            if (stream->last == after[i] && !stream->claims) return stream;
    }
    return NULL;
}

// Transfers share one link, and finish soonest one after another: a stream will do unless it waits for another.
static struct stream *stream_known_free(struct engine_streams *engine, bool is_transfer) {
    for (struct stream *stream = engine->streams; stream < engine->streams + engine->count; stream++)
        if (is_transfer ? stream->waiting <= stream->ended : !stream->first && !stream->claims) return stream;
    return NULL;
}

// The streams take turns, passing over those that are still busy unless all are.
static struct stream *stream_in_turn(struct engine_streams *engine) {
    for (int tries = 0; tries < MAX_STREAMS; tries++) {
        struct stream *stream = &engine->streams[engine->turn++ % MAX_STREAMS];
        if (!stream->claims && cuda.cuStreamQuery(stream->handle) == CUDA_SUCCESS) return stream;
    }
    return &engine->streams[engine->turn++ % MAX_STREAMS];
}

static cl_int choose_stream(struct gpu *gpu, const struct work *work, struct work *const *after, size_t count,
                            struct stream **stream) {
    struct engine_streams *engine = &gpu->engines[engine_of(work)];
    *stream = stream_to_follow(engine, after, count) ?: stream_known_free(engine, engine_of(work) != ENGINE_COMPUTE);
    if (*stream) return CL_SUCCESS;
    if (engine->count < MAX_STREAMS) return add_stream(gpu, engine, stream);
    *stream = stream_in_turn(engine);
    return CL_SUCCESS;
}

// ---- Marks ----

// Whether the work is sure to end within microseconds, once it is its turn.
static bool is_brief(const struct work *work) {
    enum { LONGEST_CHAIN = 20000, MOST_INSTRUCTIONS = 20000000 };
    if (work->is_timed) return false;
    switch (work->kind) {
    case WORK_LAUNCH:
        return work->launch.kernel->cost <= LONGEST_CHAIN && launch_cost(&work->launch) <= MOST_INSTRUCTIONS;
    case WORK_COPY: return region_size(work->copy.region) <= SHORT_TRANSFER;
    case WORK_FILL: return work->fill.size <= MIB;
    case WORK_BATCH:
    case WORK_WAIT: return false;
    default: return true;
    }
}

// A mark costs a third of a launch. Work that is last in its stream needs none, since the stream itself can be asked,
// and so the mark is put off until the stream gets something that a waiter would not want to wait for as well.
static cl_int pay_mark(struct stream *stream) {
    if (!stream->owes_mark) return CL_SUCCESS;
    stream->owes_mark = false;
    stream->unmarked = 0;
    if (stream->ended == stream->submitted) return CL_SUCCESS;
    struct mark *mark;
    TRY(mark_record(stream, false, &mark));
    pthread_mutex_lock(&stream->gpu->lock);
    if (stream->last && !stream->last->ticket.end)
        stream->last->ticket.end = mark;
    else
        mark_give_back(stream->gpu, mark);
    pthread_mutex_unlock(&stream->gpu->lock);
    return CL_SUCCESS;
}

// The event of the first mark from a work on, or null if there is none.
static CUevent mark_after(const struct work *work) {
    struct stream *stream = work->ticket.stream;
    pthread_mutex_lock(&stream->gpu->lock);
    if (work->ticket.number <= stream->ended) work = NULL;
    while (work && !work->ticket.end) work = work->next;
    CUevent event = work ? work->ticket.end->event : NULL;
    pthread_mutex_unlock(&stream->gpu->lock);
    return event;
}

// ---- Submitting ----

static bool must_wait(const struct stream *stream, const struct work *earlier) {
    return earlier->ticket.stream != stream && earlier->ticket.number > earlier->ticket.stream->ended;
}

// Another thread may be adding to the other stream. At worst the event is then a later one than needed.
cl_int stream_wait_for(CUstream stream, const struct work *earlier) {
    struct stream *other = earlier->ticket.stream;
    CUevent event = mark_after(earlier);
    if (earlier->ticket.number <= other->ended) return CL_SUCCESS;
    if (!event) {
        event = other->latest;
        TRY(gpu_enter(other->gpu));
        cl_int status = CUDA(cuEventRecord, event, other->handle);
        gpu_leave();
        TRY(status);
    }
    return CUDA(cuStreamWaitEvent, stream, event, 0);
}

static cl_int issue(const struct gpu *gpu, const struct work *work, CUstream stream) {
    switch (work->kind) {
    case WORK_LAUNCH: return issue_launch(gpu, &work->launch, stream);
    case WORK_COPY:
        if (is_prefetch(&work->copy)) return issue_prefetch(gpu, &work->copy, stream);
        return issue_transfer(gpu, work, stream);
    case WORK_FILL: return issue_fill(&work->fill, stream);
    case WORK_BATCH: return issue_batch(work->batch, stream);
    case WORK_WAIT: return CUDA(cuStreamWaitEvent, stream, work->point->mark->event, 0);
    default: return CL_SUCCESS;
    }
}

static cl_int issue_timed(struct stream *stream, struct work *work) {
    TRY(mark_record(stream, true, &work->ticket.start));
    work->started_at = clock_now();
    TRY(issue(stream->gpu, work, stream->handle));
    return mark_record(stream, true, &work->ticket.end);
}

static cl_int fill_stream(struct stream *stream, struct work *work, struct work *const *after, size_t count,
                          bool *waits) {
    for (size_t i = 0; i < count; i++) *waits |= must_wait(stream, after[i]);
    stream->owes_mark |= stream->unmarked >= MOST_UNMARKED;
    if (*waits || !is_brief(work) || stream->unmarked >= MOST_UNMARKED) TRY(pay_mark(stream));
    for (size_t i = 0; i < count; i++)
        if (must_wait(stream, after[i])) TRY(stream_wait_for(stream->handle, after[i]));

    if (work->is_timed) return issue_timed(stream, work);
    stream->unmarked++;
    stream->owes_mark |= work->is_watched || engine_of(work) != ENGINE_COMPUTE;
    return issue(stream->gpu, work, stream->handle);
}

static void append(struct stream *stream, struct work *work, bool waits) {
    pthread_mutex_lock(&stream->gpu->lock);
    work->ticket.stream = stream;
    work->ticket.number = ++stream->submitted;
    if (waits) stream->waiting = stream->submitted;
    *(stream->last ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->claims--;
    pthread_mutex_unlock(&stream->gpu->lock);
}

// Work that fails half way still joins its stream, since the part that was issued has to end before it may.
static cl_int submit(struct gpu *gpu, struct work *work, struct work *const *after, size_t count) {
    struct stream *stream;
    pthread_mutex_lock(&gpu->lock);
    cl_int status = choose_stream(gpu, work, after, count, &stream);
    if (status == CL_SUCCESS) stream->claims++;
    pthread_mutex_unlock(&gpu->lock);
    TRY(status);

    bool waits = false;
    pthread_mutex_lock(&stream->issue_lock);
    work_set_status(work, fill_stream(stream, work, after, count, &waits));
    append(stream, work, waits);
    pthread_mutex_unlock(&stream->issue_lock);
    return CL_SUCCESS;
}

bool gpu_submit(struct work *work, struct work *const *after, size_t after_count) {
    if (work->route == ROUTE_THREADS) return staging_submit(work);
    struct gpu *gpu = work->ticket.gpu;
    cl_int status = gpu_enter_unchecked(gpu);
    if (status == CL_SUCCESS) {
        status = submit(gpu, work, after, after_count);
        gpu_leave();
    }
    if (status != CL_SUCCESS) work_set_status(work, status);
    return status == CL_SUCCESS;
}
