// Streams and events, and the thread that runs their work.
//
// The thread starts late, and favours streams by random priorities that change now and then, after Burckhardt et al.,
// "A Randomized Scheduler with Probabilistic Guarantees of Finding Bugs". So a stream can fall far behind the others,
// and work that lacks a wait for it sees stale data.
#include "cuda/double/double.h"

#include "base/clock.h"
#include "support/random.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_DELAY_US = 200, STEPS_PER_SHUFFLE = 16, STEPS_PER_DELAY = 256 };

struct CUstream_st {
    CUcontext gpu;
    struct work *first, *last;
    uint64_t submitted, finished, priority;
    uint64_t held; // the held work that whatever comes next has to follow
    CUstream next;
};

struct CUevent_st {
    CUcontext gpu;
    bool is_timed;
    struct point point;
    uint64_t time, held, pause;
};

static CUstream streams;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_changed = PTHREAD_COND_INITIALIZER;
static uint64_t random_state;

static struct {
    bool is_on;
    uint64_t number;
    struct held_work work[MAX_HELD];
    size_t count;
} current_pause;

// ---- Running work ----

static bool is_reached(struct point point) { return !point.stream || point.stream->finished >= point.count; }

static CUstream pick_stream(void) {
    if (current_pause.is_on || machine.lost) return NULL;
    bool shuffle = random_bits(&random_state) % STEPS_PER_SHUFFLE == 0;
    CUstream best = NULL;
    for (CUstream stream = streams; stream; stream = stream->next) {
        if (shuffle) stream->priority = random_bits(&random_state);
        if (stream->first && is_reached(stream->first->after) && (!best || stream->priority > best->priority))
            best = stream;
    }
    return best;
}

// Runs one piece of work, or waits for some. Returns how many microseconds to idle afterwards.
static unsigned step(void) {
    LOCK();
    CUstream stream = pick_stream();
    if (!stream) {
        pthread_cond_wait(&has_work, &machine.lock);
        return random_bits(&random_state) % MAX_DELAY_US;
    }
    struct work *work = stream->first;
    stream->first = work->next;
    if (work->run) work->run(work);
    free(work);
    stream->finished++;
    pthread_cond_broadcast(&has_changed);
    return random_bits(&random_state) % STEPS_PER_DELAY ? 0 : MAX_DELAY_US;
}

static void *run_streams(void *unused) {
    for (;;) {
        unsigned delay = step();
        if (delay) usleep(delay);
    }
    return unused;
}

void start_streams(void) {
    random_state = number_setting("CUDA_DOUBLE_SEED", 1);
    pthread_t thread;
    expect(!pthread_create(&thread, NULL, run_streams, NULL), "cannot start a thread");
    pthread_detach(thread);
}

static CUresult wait_for(struct point point) {
    while (!machine.lost && !is_reached(point)) pthread_cond_wait(&has_changed, &machine.lock);
    return machine.lost;
}

// ---- Streams ----

static struct point end_of(CUstream stream) {
    expect(stream, "the default stream belongs to the application");
    return (struct point){stream, stream->submitted};
}

CUcontext context_of(CUstream stream) {
    expect(end_of(stream).stream->gpu == current_context(), "the stream is not of the current context");
    return stream->gpu;
}

static void append(CUstream stream, struct work *work) {
    work->stream = stream;
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->submitted++;
    pthread_cond_signal(&has_work);
}

void submit(CUstream stream, struct work *work, enum work_kind kind, size_t bytes) {
    append(stream, work);
    machine.counts.commands[kind]++;
    machine.counts.bytes[kind] += bytes;
    if (!current_pause.is_on || current_pause.count == MAX_HELD) return;
    current_pause.work[current_pause.count] = (struct held_work){kind, stream->gpu->index, stream->held};
    stream->held |= UINT64_C(1) << current_pause.count++;
    pthread_cond_broadcast(&has_changed);
}

CUresult drain(CUstream stream) { return wait_for(end_of(stream)); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER();
    expect(flags == CU_STREAM_NON_BLOCKING, "a blocking stream would wait for the application's default stream");
    *stream = allocate_zeroed(sizeof **stream);
    **stream = (struct CUstream_st){current_context(), .priority = random_bits(&random_state), .next = streams};
    streams = *stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    ENTER();
    return is_reached(end_of(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER();
    expect(stream && event && !flags, "cuStreamWaitEvent takes a stream, an event and no flags");
    struct work *wait = allocate_zeroed(sizeof *wait);
    wait->after = event->point;
    append(stream, wait);
    if (event->pause == current_pause.number) stream->held |= event->held;
    return CUDA_SUCCESS;
}

// ---- Events ----

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER();
    *event = allocate_zeroed(sizeof **event);
    **event = (struct CUevent_st){current_context(), !(flags & CU_EVENT_DISABLE_TIMING)};
    return CUDA_SUCCESS;
}

struct stamp {
    struct work work;
    CUevent event;
};

static void take_time(struct work *work) {
    CUevent event = ((struct stamp *)work)->event;
    bool is_latest = event->point.stream == work->stream && event->point.count == work->stream->finished + 1;
    if (is_latest) event->time = clock_now();
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER();
    expect(event->gpu == end_of(stream).stream->gpu, "an event is recorded on a stream of another context");
    if (event->is_timed) {
        struct stamp *stamp = allocate_zeroed(sizeof *stamp);
        *stamp = (struct stamp){{take_time}, event};
        append(stream, &stamp->work);
    }
    event->point = end_of(stream);
    event->held = stream->held;
    event->pause = current_pause.number;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    ENTER();
    return is_reached(event->point) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER();
    return wait_for(event->point);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    ENTER();
    expect(start->is_timed && end->is_timed && start->point.stream && end->point.stream && start->gpu == end->gpu,
           "cuEventElapsedTime takes recorded, timed events of one context");
    if (!is_reached(start->point) || !is_reached(end->point)) return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(int64_t)(end->time - start->time) / MILLISECOND;
    return CUDA_SUCCESS;
}

// ---- Control ----

void double_pause(void) {
    LOCK();
    current_pause.is_on = true;
    current_pause.number++;
    current_pause.count = 0;
    for (CUstream stream = streams; stream; stream = stream->next) stream->held = 0;
}

void double_resume(void) {
    LOCK();
    current_pause.is_on = false;
    pthread_cond_signal(&has_work);
}

const struct held_work *double_held_work(size_t count) {
    LOCK();
    expect(current_pause.is_on && count <= MAX_HELD, "double_held_work needs a pause, and a count up to MAX_HELD");
    while (current_pause.count < count) pthread_cond_wait(&has_changed, &machine.lock);
    return current_pause.work;
}

void double_lose_device(void) {
    LOCK();
    machine.lost = CUDA_ERROR_ECC_UNCORRECTABLE;
    pthread_cond_broadcast(&has_changed);
}
