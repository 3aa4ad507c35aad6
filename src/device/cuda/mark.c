// CUDA events, and the GPU's clock.
//
// CUDA gives only the time between two events, as a float. So one recent event is kept as an anchor, with an estimate
// of the host's time at it. Work can neither start before it was issued nor end after it was seen to, and each
// command that seems to corrects the estimate. No command ever waits for a measurement.
#include "device/cuda/gpu.h"

#include "base/clock.h"

#include <stdlib.h>

// A float of this many milliseconds is still exact to a few nanoseconds.
#define ANCHOR_LIFE (50 * MILLISECOND)

void mark_give_back(struct gpu *gpu, struct mark *mark) {
    if (!mark) return;
    mark->next = gpu->free_marks[mark->is_timed];
    gpu->free_marks[mark->is_timed] = mark;
}

static cl_int take_mark(struct gpu *gpu, bool is_timed, struct mark **mark) {
    pthread_mutex_lock(&gpu->lock);
    *mark = gpu->free_marks[is_timed];
    if (*mark) gpu->free_marks[is_timed] = (*mark)->next;
    pthread_mutex_unlock(&gpu->lock);
    if (*mark) return CL_SUCCESS;

    struct mark *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    made->is_timed = is_timed;
    cl_int status = CUDA(cuEventCreate, &made->event, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    if (status == CL_SUCCESS)
        *mark = made;
    else
        free(made);
    return status;
}

cl_int mark_record(struct stream *stream, bool is_timed, struct mark **mark) {
    struct mark *taken;
    TRY(take_mark(stream->gpu, is_timed, &taken));
    cl_int status = CUDA(cuEventRecord, taken->event, stream->handle);
    if (status == CL_SUCCESS) {
        *mark = taken;
        return CL_SUCCESS;
    }
    pthread_mutex_lock(&stream->gpu->lock);
    mark_give_back(stream->gpu, taken);
    pthread_mutex_unlock(&stream->gpu->lock);
    return status;
}

// Negative if the second was reached first.
static int64_t time_between(const struct mark *first, const struct mark *second) {
    float milliseconds = 0;
    cuda.cuEventElapsedTime(&milliseconds, first->event, second->event);
    return (int64_t)((double)milliseconds * MILLISECOND);
}

// Until now, `started_at` is when the host had issued the work.
static void set_times(struct gpu *gpu, struct work *work) {
    struct ticket *ticket = &work->ticket;
    uint64_t duration = (uint64_t)time_between(ticket->start, ticket->end);
    int64_t since_anchor = gpu->anchor ? time_between(gpu->anchor, ticket->start) : 0;
    uint64_t estimate = gpu->anchor_time + (uint64_t)since_anchor;
    work->started_at = min_size(max_size(estimate, work->started_at), clock_now() - duration);
    work->ended_at = work->started_at + duration;
    gpu->anchor_time += work->started_at - estimate;

    if (gpu->anchor && since_anchor < (int64_t)ANCHOR_LIFE) return;
    mark_give_back(gpu, gpu->anchor);
    gpu->anchor = ticket->start;
    gpu->anchor_time = work->started_at;
    ticket->start = NULL;
}

void marks_retire(struct gpu *gpu, struct work *work) {
    if (work->is_timed && work->status == CL_SUCCESS) set_times(gpu, work);
    mark_give_back(gpu, work->ticket.start);
    mark_give_back(gpu, work->ticket.end);
}
