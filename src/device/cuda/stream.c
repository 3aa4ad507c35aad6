// Puts work into streams.
//
// Streams belong to the GPU and not to a queue. Work follows its dependency into the same stream when it can, since
// that costs nothing, and takes an idle stream otherwise. So a chain stays in one stream whichever queues it crosses,
// and independent work spreads out.
#include "device/cuda/stream.h"

#include "base/clock.h"
#include "device/cuda/graph.h"
#include "device/cuda/kernel.h"
#include "device/cuda/memory.h"
#include "device/cuda/staging.h"
#include "device/cuda/transfer.h"

#include <stdlib.h>

// ---- CUDA's events, and the GPU's clock ----

// CUDA gives only the time between two events, as a float. So one recent event is kept as an anchor, with an estimate
// of the host's time at it. Work can neither start before it was issued nor end after it was seen to, and each
// command that seems to corrects the estimate. No command ever waits for a measurement.

// A float of this many milliseconds is still exact to a few nanoseconds.
#define ANCHOR_LIFE (50 * MILLISECOND)

void gpu_event_recycle(struct gpu *gpu, struct gpu_event *event) {
    if (!event) return;
    event->next = gpu->free_events[event->is_timed];
    gpu->free_events[event->is_timed] = event;
}

static cl_int take_event(struct gpu *gpu, bool is_timed, struct gpu_event **event) {
    pthread_mutex_lock(&gpu->lock);
    *event = gpu->free_events[is_timed];
    if (*event) gpu->free_events[is_timed] = (*event)->next;
    pthread_mutex_unlock(&gpu->lock);
    if (*event) return CL_SUCCESS;

    struct gpu_event *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    made->is_timed = is_timed;
    cl_int status = CUDA(cuEventCreate, &made->handle, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    if (status == CL_SUCCESS)
        *event = made;
    else
        free(made);
    return status;
}

cl_int gpu_event_record(struct stream *stream, bool is_timed, struct gpu_event **event) {
    struct gpu_event *taken;
    TRY(take_event(stream->gpu, is_timed, &taken));
    cl_int status = CUDA(cuEventRecord, taken->handle, stream->handle);
    if (status == CL_SUCCESS) {
        *event = taken;
        return CL_SUCCESS;
    }
    pthread_mutex_lock(&stream->gpu->lock);
    gpu_event_recycle(stream->gpu, taken);
    pthread_mutex_unlock(&stream->gpu->lock);
    return status;
}

// Negative if the second was reached first.
static int64_t time_between(const struct gpu_event *first, const struct gpu_event *second) {
    float milliseconds = 0;
    cuda.cuEventElapsedTime(&milliseconds, first->handle, second->handle);
    return (int64_t)((double)milliseconds * MILLISECOND);
}

// Until now, `started_at` is when the host had issued the work.
static void set_times(struct gpu *gpu, struct work *work) {
    struct gpu_work *state = state_of(work);
    uint64_t duration = (uint64_t)time_between(state->start, state->end);
    int64_t since_anchor = gpu->anchor ? time_between(gpu->anchor, state->start) : 0;
    uint64_t estimate = gpu->anchor_time + (uint64_t)since_anchor;
    work->started_at = min_size(max_size(estimate, work->started_at), clock_now() - duration);
    work->ended_at = work->started_at + duration;
    gpu->anchor_time += work->started_at - estimate;

    if (gpu->anchor && since_anchor < (int64_t)ANCHOR_LIFE) return;
    gpu_event_recycle(gpu, gpu->anchor);
    gpu->anchor = state->start;
    gpu->anchor_time = work->started_at;
    state->start = NULL;
}

// Sets the times of a timed work that has ended, and gives up its events.
static void retire_events(struct gpu *gpu, struct work *work) {
    if (work->is_timed && work->status == CL_SUCCESS) set_times(gpu, work);
    gpu_event_recycle(gpu, state_of(work)->start);
    gpu_event_recycle(gpu, state_of(work)->end);
}

// A stream that never runs dry is still seen to make progress.
enum { MOST_WITHOUT_EVENT = 64 };

// ---- Routes. CUDA is never handed pageable memory, with which it would block the caller. ----

static enum route route_host_copy(struct gpu *gpu, struct work *work) {
    const struct copy *copy = &work->copy;
    bool is_download = copy->to.place == HOST_PLACE;
    const struct location *host = is_download ? &copy->to : &copy->from;
    size_t extent = region_extent(copy->region, host->row_pitch, host->slice_pitch);
    bool repeats_rows = extent < region_size(copy->region); // as the source of a fill does, which CUDA refuses
    if (!repeats_rows && is_in_reach(host->address) && is_in_reach(host->address + extent - 1)) return ROUTE_STREAM;

    size_t size = region_size(copy->region);
    if (size <= LARGEST_BOUNCE) state_of(work)->bounce = bounce_take(gpu, size);
    if (!state_of(work)->bounce) return ROUTE_THREADS;
    return is_download ? ROUTE_LATE_WRITE : ROUTE_EARLY_READ;
}

void gpu_prepare(struct work *work) {
    struct gpu *gpu = state_of(work)->gpu = gpu_of(work->device);
    work->route = ROUTE_STREAM;
    if (work->kind != WORK_COPY || work->copy.to.place == work->copy.from.place || !gpu_reenter(gpu)) return;
    if (work->copy.to.place == HOST_PLACE || work->copy.from.place == HOST_PLACE)
        work->route = route_host_copy(gpu, work);
    else if (!is_prefetch(&work->copy) && !gpu_can_copy_from(work->device, device_at(work->copy.from.place)))
        work->route = ROUTE_THREADS;
    gpu_leave();
}

void gpu_retire(struct work *work) {
    if (!state_of(work)->bounce) return;
    if (gpu_was_reset(state_of(work)->gpu)) {
        work_set_status(work, refuse_after_reset(work->device));
        return;
    }
    if (work->route == ROUTE_LATE_WRITE && work->status == CL_SUCCESS) {
        struct relay relay = copy_relay(&work->copy, state_of(work)->bounce);
        copy_on_host(&relay.second, false);
    }
    bounce_give(state_of(work)->gpu, state_of(work)->bounce, region_size(work->copy.region));
}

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

// ---- When to record an event ----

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

// An event costs a third of a launch. Work that is last in its stream needs none, since the stream itself can be asked,
// and so the event is put off until the stream gets something that a waiter would not want to wait for as well.
static cl_int record_needed_event(struct stream *stream) {
    if (!stream->needs_event) return CL_SUCCESS;
    stream->needs_event = false;
    stream->since_event = 0;
    if (stream->ended == stream->submitted) return CL_SUCCESS;
    struct gpu_event *event;
    TRY(gpu_event_record(stream, false, &event));
    pthread_mutex_lock(&stream->gpu->lock);
    if (stream->last && !state_of(stream->last)->end)
        state_of(stream->last)->end = event;
    else
        gpu_event_recycle(stream->gpu, event);
    pthread_mutex_unlock(&stream->gpu->lock);
    return CL_SUCCESS;
}

// The first event from a work on, or null if there is none.
static CUevent event_after(const struct work *work) {
    struct stream *stream = state_of(work)->stream;
    pthread_mutex_lock(&stream->gpu->lock);
    if (state_of(work)->number <= stream->ended) work = NULL;
    while (work && !state_of(work)->end) work = work->next;
    CUevent event = work ? state_of(work)->end->handle : NULL;
    pthread_mutex_unlock(&stream->gpu->lock);
    return event;
}

// ---- Submitting ----

static bool must_wait(const struct stream *stream, const struct work *earlier) {
    return state_of(earlier)->stream != stream && state_of(earlier)->number > state_of(earlier)->stream->ended;
}

// Another thread may be adding to the other stream. At worst the event is then a later one than needed.
cl_int stream_wait_for(CUstream stream, const struct work *earlier) {
    struct stream *other = state_of(earlier)->stream;
    CUevent event = event_after(earlier);
    if (state_of(earlier)->number <= other->ended) return CL_SUCCESS;
    if (!event) {
        event = other->latest;
        TRY(ON_GPU(other->gpu, CUDA(cuEventRecord, event, other->handle)));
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
    case WORK_WAIT: return CUDA(cuStreamWaitEvent, stream, work->point->event->handle, 0);
    default: return CL_SUCCESS;
    }
}

static cl_int issue_timed(struct stream *stream, struct work *work) {
    TRY(gpu_event_record(stream, true, &state_of(work)->start));
    work->started_at = clock_now();
    TRY(issue(stream->gpu, work, stream->handle));
    return gpu_event_record(stream, true, &state_of(work)->end);
}

static cl_int fill_stream(struct stream *stream, struct work *work, struct work *const *after, size_t count,
                          bool *waits) {
    for (size_t i = 0; i < count; i++) *waits |= must_wait(stream, after[i]);
    stream->needs_event |= stream->since_event >= MOST_WITHOUT_EVENT;
    if (*waits || !is_brief(work) || stream->since_event >= MOST_WITHOUT_EVENT) TRY(record_needed_event(stream));
    for (size_t i = 0; i < count; i++)
        if (must_wait(stream, after[i])) TRY(stream_wait_for(stream->handle, after[i]));

    if (work->is_timed) return issue_timed(stream, work);
    stream->since_event++;
    stream->needs_event |= work->is_watched || engine_of(work) != ENGINE_COMPUTE;
    return issue(stream->gpu, work, stream->handle);
}

static void append(struct stream *stream, struct work *work, bool waits) {
    pthread_mutex_lock(&stream->gpu->lock);
    state_of(work)->stream = stream;
    state_of(work)->number = ++stream->submitted;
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
    struct gpu *gpu = state_of(work)->gpu;
    cl_int status = gpu_enter_unchecked(gpu);
    if (status == CL_SUCCESS) {
        status = submit(gpu, work, after, after_count);
        gpu_leave();
    }
    if (status != CL_SUCCESS) work_set_status(work, status);
    return status == CL_SUCCESS;
}

// ---- Polling ----

// What to ask CUDA about a stream. The asking is done without the lock, which a launch would otherwise wait for.
struct question {
    uint64_t last;       // the number of its last work, or 0 if it has none
    uint64_t with_event; // of an earlier one that has an event, or 0
    CUevent event;
};

static struct question next_question(const struct stream *stream) {
    struct question question = {.last = stream->first ? stream->submitted : 0};
    const struct work *work = stream->first;
    while (work && !state_of(work)->end) work = work->next;
    if (!work || work == stream->last) return question;
    question.with_event = state_of(work)->number;
    question.event = state_of(work)->end->handle;
    return question;
}

// Moves the works up to a number to the end of a list, and returns its new end.
static struct work **take_ended(struct stream *stream, uint64_t number, cl_int status, struct work **tail) {
    if (number > stream->ended) stream->ended = number;
    for (struct work *work; (work = stream->first) && state_of(work)->number <= number; tail = &work->next) {
        stream->first = work->next;
        work->next = NULL;
        if (status != CL_SUCCESS) work_set_status(work, cuda_status() ?: FAIL(status, "its stream failed"));
        retire_events(stream->gpu, work);
        *tail = work;
    }
    if (!stream->first) stream->last = NULL;
    return tail;
}

// Called with the lock held, and gives it up while it asks.
static struct work **poll_stream(struct stream *stream, struct work **tail) {
    for (bool ask_stream = true;; ask_stream = false) {
        struct question question = next_question(stream);
        if (!(ask_stream ? question.last : question.with_event)) return tail;
        pthread_mutex_unlock(&stream->gpu->lock);
        CUresult result = ask_stream ? cuda.cuStreamQuery(stream->handle) : cuda.cuEventQuery(question.event);
        pthread_mutex_lock(&stream->gpu->lock);
        if (result == CUDA_ERROR_NOT_READY && !ask_stream) return tail;
        if (result == CUDA_ERROR_NOT_READY) continue;
        uint64_t number = ask_stream || result != CUDA_SUCCESS ? question.last : question.with_event;
        tail = take_ended(stream, number, cuda_check(result, "cuStreamQuery"), tail);
    }
}

// Called with the lock held.
static struct work **abandon_stream(struct stream *stream, struct work **tail) {
    for (struct work *work = stream->first; work; work = work->next)
        work_set_status(work, refuse_after_reset(stream->gpu->device));
    return take_ended(stream, stream->submitted, CL_SUCCESS, tail);
}

struct work *gpu_poll(cl_device_id device) {
    struct gpu *gpu = gpu_of(device);
    bool has_entered = gpu->context && gpu_reenter(gpu);
    // Otherwise a query would spoil a graph that the application is capturing, on whichever thread.
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&gpu->lock);
    struct work *ended = NULL, **tail = &ended;
    for (struct engine_streams *engine = gpu->engines; engine < gpu->engines + ENGINE_COUNT; engine++) {
        for (unsigned i = 0; i < engine->count; i++)
            tail = (gpu->was_reset ? abandon_stream : poll_stream)(&engine->streams[i], tail);
    }
    pthread_mutex_unlock(&gpu->lock);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    if (has_entered) gpu_leave();
    return ended;
}
