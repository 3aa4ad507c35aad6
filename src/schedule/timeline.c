#include "schedule/timeline.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "platform/platform.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// ---- The summary: the time of each kernel and each kind of transfer, written at exit ----

struct row {
    unsigned place;
    bool is_kernel;
    const char *name; // in the same allocation
    uint64_t count, time, longest, bytes;
};

static pthread_mutex_t summary_lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;               // of <search.h>
static ARRAY(struct row *) rows; // those in the tree

static void summary_after_fork(void) {
    tdestroy(tree, free);
    tree = NULL;
    rows.count = 0;
}

static int by_name(const void *a, const void *b) {
    const struct row *first = a, *second = b;
    if (first->place != second->place) return (int)first->place - (int)second->place;
    return first->is_kernel - second->is_kernel ?: strcmp(first->name, second->name);
}

// Null if there is no memory for it.
static struct row *find_or_add(const struct row *key) {
    struct row **node = tfind(key, &tree, by_name);
    if (node) return *node;
    size_t size = strlen(key->name) + 1;
    struct row *row = malloc(sizeof *row + size);
    if (!row) return NULL;
    *row = (struct row){key->place, key->is_kernel, memcpy(row + 1, key->name, size)};
    if (!tsearch(row, &tree, by_name)) {
        free(row);
        return NULL;
    }
    return ARRAY_PUSH(&rows, row) ? row : NULL;
}

static const char *row_name(const struct command *command) {
    const struct work *work = &command->work;
    if (command->event.queue || work->kind != WORK_COPY || work->device->place == HOST_PLACE)
        return command_name(command);
    return work->copy.to.place == HOST_PLACE ? "move out" : "move in";
}

// Counts a command that has succeeded, and whose times are settled.
static void summary_add(const struct command *command) {
    const struct work *work = &command->work;
    if (work->kind == WORK_NOTHING) return;
    uint64_t time = command->event.ended_at - command->event.started_at;
    pthread_mutex_lock(&summary_lock);
    struct row *row = find_or_add(&(struct row){work->device->place, work->kind == WORK_LAUNCH, row_name(command)});
    if (row) {
        row->count++;
        row->time += time;
        row->longest = max_size(row->longest, time);
        if (work->kind == WORK_COPY) row->bytes += region_size(work->copy.region);
        if (work->kind == WORK_FILL) row->bytes += work->fill.size;
    }
    pthread_mutex_unlock(&summary_lock);
}

// ---- Writing the summary ----

// GPUs come first, as in the platform.
static int by_device_and_time(const void *a, const void *b) {
    const struct row *first = *(struct row *const *)a, *second = *(struct row *const *)b;
    if (first->place != second->place) return first->place - 1 < second->place - 1 ? -1 : 1;
    return (first->time < second->time) - (first->time > second->time);
}

// With three decimals, and without printf's floating point, whose decimal mark follows the locale.
static void add_quotient(struct text *table, uint64_t dividend, uint64_t divisor) {
    uint64_t thousandths = (uint64_t)(1000.0 * (double)dividend / (double)max_size(divisor, 1) + 0.5);
    text_printf(table, " %7lu.%03lu", thousandths / 1000, thousandths % 1000);
}

static void add_heading(struct text *table, unsigned place) {
    text_printf(table, "\n%s\n%9s %11s %11s %11s %11s %11s  %s\n", device_label(place).text, "Count", "Total ms",
                "Mean ms", "Longest ms", "MB", "GB/s", "Command");
}

static void add_row(struct text *table, const struct row *row) {
    text_printf(table, "%9lu", row->count);
    add_quotient(table, row->time, MILLISECOND);
    add_quotient(table, row->time / row->count, MILLISECOND);
    add_quotient(table, row->longest, MILLISECOND);
    if (row->bytes) {
        add_quotient(table, row->bytes, 1000000);
        add_quotient(table, row->bytes, row->time);
    }
    text_printf(table, "%*s  %s", row->bytes ? 0 : 24, "", row->is_kernel ? "kernel " : "");
    log_escape(table, row->name);
    text_printf(table, "\n");
}

// A destructor runs after the application's exit handlers, which may still finish commands. The table goes out in one
// write, since several processes may share the terminal.
__attribute__((destructor)) static void write_summary(void) {
    pthread_mutex_lock(&summary_lock);
    struct row **list = rows.items;
    size_t count = rows.count;
    if (count) {
        qsort(list, count, sizeof *list, by_device_and_time);
        struct text table = {0};
        text_printf(&table, "\nweft: the commands of ");
        log_escape(&table, program_invocation_short_name);
        text_printf(&table, " (process %d)\n", getpid());
        for (size_t i = 0; i < count; i++) {
            if (!i || list[i]->place != list[i - 1]->place) add_heading(&table, list[i]->place);
            add_row(&table, list[i]);
        }
        fflush(stdout);
        fputs(text_string(&table), stderr);
        text_free(&table);
    }
    pthread_mutex_unlock(&summary_lock);
}

// ---- The trace ----

// Spans on one track must not overlap, so an engine has as many tracks as it ran commands at once.
enum { MOST_TRACKS = 64 };

static pthread_mutex_t tracks_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t busy_until[MAX_PLACES][ENGINE_COUNT][MOST_TRACKS]; // 0 for a track that has no name yet

static void name_track(unsigned place, enum engine engine, unsigned index, const struct span *span) {
    static const char *const ENGINES[] = {"compute", "upload", "download"};
    if (index == 0) trace_name_group(span->group, device_label(place).text);
    char name[32];
    snprintf(name, sizeof name, "%s %u", ENGINES[engine], index);
    trace_name_track(span->group, span->track, name);
}

static void assign_track(unsigned place, enum engine engine, struct span *span) {
    // Viewers take tracks for threads, whose numbers are unique in the whole system. Linux's stay below this.
    enum { FIRST_TRACK = 1 << 22 };
    uint64_t *tracks = busy_until[place][engine];
    pthread_mutex_lock(&tracks_lock);
    unsigned index = 0;
    while (index < MOST_TRACKS - 1 && tracks[index] > span->start) index++;
    span->group = place + 1;
    span->track = FIRST_TRACK + (place * ENGINE_COUNT + engine) * MOST_TRACKS + index;
    if (!tracks[index]) name_track(place, engine, index, span);
    tracks[index] = span->end;
    pthread_mutex_unlock(&tracks_lock);
}

static void describe(const struct command *command, struct text *details) {
    const struct work *work = &command->work;
    text_printf(details, "\"queue\":\"%p\",\"position\":%lu", (void *)command->event.queue, command->position);
    if (work->kind == WORK_COPY) text_printf(details, ",\"bytes\":%zu", region_size(work->copy.region));
    if (work->kind == WORK_FILL) text_printf(details, ",\"bytes\":%zu", work->fill.size);
    if (work->kind == WORK_LAUNCH) {
        const uint64_t *global = work->launch.info.global_size;
        const uint32_t *local = work->launch.info.local_size;
        text_printf(details, ",\"global\":[%lu,%lu,%lu],\"local\":[%u,%u,%u]", global[0], global[1], global[2],
                    local[0], local[1], local[2]);
    }
}

static void add_to_trace(struct command *command) {
    const struct work *work = &command->work;
    // An arrow needs a span with some length to attach to.
    struct span *span = &command->span;
    *span = (struct span){.start = command->event.started_at, .end = command->event.ended_at};
    span->end = max_size(span->end, span->start + 1);
    assign_track(work->device->place, work->kind == WORK_COPY ? transfer_engine(&work->copy) : ENGINE_COMPUTE, span);

    struct text details = {0};
    describe(command, &details);
    const char *category = work->kind == WORK_LAUNCH ? "kernel" : command->event.queue ? "command" : "move";
    if (!details.truncated) trace_span(span, category, command_name(command), details.data);
    text_free(&details);
    for (size_t i = 0; i < command->dependency_count; i++) {
        const struct span *earlier = &command->dependencies[i].on->span;
        if (earlier->end) trace_arrow(earlier, span);
    }
}

bool timeline_is_wanted(void) { return trace_enabled() || settings()->summary; }

void timeline_add(struct command *command) {
    if (command->work.status != CL_SUCCESS) return;
    if (trace_enabled()) add_to_trace(command);
    if (settings()->summary) summary_add(command);
}

void timeline_after_fork(void) {
    summary_after_fork();
    if (settings()->trace) memset(busy_until, 0, sizeof busy_until);
}
