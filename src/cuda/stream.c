// Puts work into streams, and finds out when it has ended.
//
// Streams belong to the GPU and not to a queue. Work follows its dependency into the same stream when it can, since
// that costs nothing, and takes an idle stream otherwise. So a chain stays in one stream whichever queues it crosses,
// and independent work spreads out. A CUDA event is recorded only where someone may have to wait.
#include "cuda/gpu.h"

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
    engine->count++;
    return CL_SUCCESS;
}

static struct stream *stream_to_follow(struct engine_streams *engine, struct work *const *after, size_t count) {
    for (size_t i = count; i-- > 0;) {
        for (struct stream *stream = engine->streams; stream < engine->streams + engine->count; stream++)
            if (stream->last == after[i]) return stream;
    }
    return NULL;
}

// Transfers share one link, and finish soonest one after another: a stream will do unless it waits for another.
static struct stream *stream_known_free(struct engine_streams *engine, bool is_transfer) {
    for (struct stream *stream = engine->streams; stream < engine->streams + engine->count; stream++)
        if (!stream->first || (is_transfer && stream->waiting <= stream->ended)) return stream;
    return NULL;
}

// The streams take turns, passing over those that are still busy unless all are.
static struct stream *stream_in_turn(struct engine_streams *engine) {
    for (int tries = 0; tries < MAX_STREAMS; tries++) {
        struct stream *stream = &engine->streams[engine->turn++ % MAX_STREAMS];
        if (cuda.cuStreamQuery(stream->handle) == CUDA_SUCCESS) return stream;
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

// ---- Submitting ----

// The other stream may be another GPU's, whose lock is not held. At worst the event is then a later one than needed.
static cl_int wait_for(struct stream *stream, const struct work *earlier) {
    struct stream *other = earlier->ticket.stream;
    const struct mark *mark = earlier->ticket.end;
    if (other == stream || earlier->ticket.number <= other->ended) return CL_SUCCESS;
    if (!mark) {
        TRY(gpu_enter(other->gpu));
        cl_int status = CUDA(cuEventRecord, other->latest, other->handle);
        gpu_leave();
        TRY(status);
    }
    stream->waiting = stream->submitted + 1;
    return CUDA(cuStreamWaitEvent, stream->handle, mark ? mark->event : other->latest, 0);
}

static cl_int issue(const struct gpu *gpu, const struct work *work, CUstream stream) {
    switch (work->kind) {
    case WORK_LAUNCH: return issue_launch(gpu, &work->launch, stream);
    case WORK_COPY: return issue_transfer(gpu, work, stream);
    case WORK_FILL: return issue_fill(&work->fill, stream);
    default: return CL_SUCCESS;
    }
}

static cl_int fill_stream(struct stream *stream, struct work *work, struct work *const *after, size_t count) {
    struct gpu *gpu = stream->gpu;
    for (size_t i = 0; i < count; i++) TRY(wait_for(stream, after[i]));
    if (work->is_timed) TRY(mark_record(gpu, true, stream->handle, &work->ticket.start));
    TRY(issue(gpu, work, stream->handle));

    bool needs_mark = work->is_watched || work->is_timed || engine_of(work) != ENGINE_COMPUTE ||
                      stream->submitted - max_size(stream->marked, stream->ended) >= MOST_UNMARKED;
    if (!needs_mark) return CL_SUCCESS;
    struct mark *end;
    TRY(mark_record(gpu, work->is_timed, stream->handle, &end));
    atomic_store_explicit(&work->ticket.end, end, memory_order_release);
    stream->marked = stream->submitted + 1;
    return CL_SUCCESS;
}

static void append(struct stream *stream, struct work *work) {
    work->ticket.stream = stream;
    work->ticket.number = ++stream->submitted;
    *(stream->last ? &stream->last->next : &stream->first) = work;
    stream->last = work;
}

// Work that fails half way still joins its stream, since the part that was issued has to end before it may.
static cl_int submit(struct gpu *gpu, struct work *work, struct work *const *after, size_t count) {
    struct stream *stream;
    TRY(gpu_enter(gpu));
    pthread_mutex_lock(&gpu->lock);
    cl_int status = choose_stream(gpu, work, after, count, &stream);
    if (status == CL_SUCCESS) {
        work_set_status(work, fill_stream(stream, work, after, count));
        append(stream, work);
    }
    pthread_mutex_unlock(&gpu->lock);
    gpu_leave();
    return status;
}

bool gpu_submit(struct work *work, struct work *const *after, size_t after_count) {
    if (work->route == ROUTE_THREADS) return staging_submit(work);
    cl_int status = submit(gpu_of(work->device), work, after, after_count);
    if (status != CL_SUCCESS) work_set_status(work, status);
    return status == CL_SUCCESS;
}

// ---- Polling ----

// What to ask CUDA about a stream. The asking is done without the lock, which a launch would otherwise wait for.
struct question {
    uint64_t last;   // the number of its last work, or 0 if it has none
    uint64_t marked; // of an earlier one that has a mark, or 0
    CUevent event;
};

static struct question next_question(const struct stream *stream) {
    struct question question = {.last = stream->first ? stream->submitted : 0};
    const struct work *work = stream->first;
    while (work != stream->last && !work->ticket.end) work = work->next;
    if (work == stream->last) return question;
    question.marked = work->ticket.number;
    question.event = work->ticket.end->event;
    return question;
}

// Moves the works up to a number to the end of a list, and returns its new end.
static struct work **take_ended(struct stream *stream, uint64_t number, cl_int status, struct work **tail) {
    if (number > stream->ended) stream->ended = number;
    for (struct work *work; (work = stream->first) && work->ticket.number <= number; tail = &work->next) {
        stream->first = work->next;
        work->next = NULL;
        if (status != CL_SUCCESS) work_set_status(work, driver_status() ?: FAIL(status, "its stream failed"));
        marks_retire(stream->gpu, work);
        *tail = work;
    }
    if (!stream->first) stream->last = NULL;
    return tail;
}

// Called with the lock held, and gives it up while it asks.
static struct work **poll_stream(struct stream *stream, struct work **tail) {
    for (bool ask_stream = true;; ask_stream = false) {
        struct question question = next_question(stream);
        if (!(ask_stream ? question.last : question.marked)) return tail;
        pthread_mutex_unlock(&stream->gpu->lock);
        CUresult result = ask_stream ? cuda.cuStreamQuery(stream->handle) : cuda.cuEventQuery(question.event);
        pthread_mutex_lock(&stream->gpu->lock);
        if (result == CUDA_ERROR_NOT_READY && !ask_stream) return tail;
        if (result == CUDA_ERROR_NOT_READY) continue;
        uint64_t number = ask_stream || result != CUDA_SUCCESS ? question.last : question.marked;
        tail = take_ended(stream, number, driver_check(result, "cuStreamQuery"), tail);
    }
}

struct work *gpu_poll(cl_device_id device) {
    struct gpu *gpu = gpu_of(device);
    // Whoever has the lock may be blocked in a launch, behind a full queue.
    if (pthread_mutex_trylock(&gpu->lock)) return NULL;
    bool has_entered = gpu->context && gpu_reenter(gpu);
    struct work *ended = NULL, **tail = &ended;
    for (struct engine_streams *engine = gpu->engines; engine < gpu->engines + ENGINE_COUNT; engine++) {
        for (unsigned i = 0; i < engine->count; i++) tail = poll_stream(&engine->streams[i], tail);
    }
    pthread_mutex_unlock(&gpu->lock);
    if (has_entered) gpu_leave();
    return ended;
}
