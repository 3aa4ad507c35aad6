// Finds out which work in streams has ended.
#include "device/cuda/gpu.h"

// What to ask CUDA about a stream. The asking is done without the lock, which a launch would otherwise wait for.
struct question {
    uint64_t last;   // the number of its last work, or 0 if it has none
    uint64_t marked; // of an earlier one that has a mark, or 0
    CUevent event;
};

static struct question next_question(const struct stream *stream) {
    struct question question = {.last = stream->first ? stream->submitted : 0};
    const struct work *work = stream->first;
    while (work && !work->ticket.end) work = work->next;
    if (!work || work == stream->last) return question;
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
