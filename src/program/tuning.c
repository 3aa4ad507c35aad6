// A tuning watches a few of a variant's launches, for their time and for the facts that they share. When they have used
// enough time, code for those facts is compiled in the background: a candidate. It then takes turns with the code that
// would have run, until a trial has shown which is faster.
#include "program/tuning.h"

#include "base/clock.h"
#include "base/gate.h"
#include "base/log.h"
#include "base/settings.h"
#include "program/cache.h"
#include "program/trial.h"

#include <stdlib.h>
#include <string.h>

// ---- The strong facts of launches, as sets ----

static void learn(struct strong_facts *facts, enum strong_fact fact, uint64_t value) {
    facts->known |= UINT32_C(1) << fact;
    facts->values[fact] = value;
}

static uint64_t value_of(const struct launch *launch, const struct argument_description *argument) {
    uint64_t value = 0;
    memcpy(&value, launch->arguments + argument->offset, argument->size);
    return value;
}

// All that hold for a launch in a small range, which has its arguments.
static void facts_observe(const struct command *command, struct strong_facts *facts) {
    const struct launch *launch = &command->work.launch;
    *facts = (struct strong_facts){0};
    uint64_t address_bits = 0;
    for (uint32_t i = 0, fact = FACT_INTEGER; i < launch->description->argument_count; i++) {
        const struct argument_description *argument = &launch->description->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT)
            address_bits |= value_of(launch, argument);
        if (argument->is_integer && fact < STRONG_FACT_COUNT) learn(facts, fact++, value_of(launch, argument));
    }
    if (address_bits % FACT_ALIGNMENT == 0) learn(facts, FACT_ALIGNED, 0);
    if (launch->has_only_buffers && !command->is_opaque && accesses_are_separate(command))
        learn(facts, FACT_SEPARATE, 0);
    learn(facts, FACT_DIMENSIONS, launch->info.work_dim);
    for (int d = 0; d < 3; d++) learn(facts, FACT_GLOBAL_SIZE + d, launch->info.global_size[d]);
}

// A bit for each fact that both know, with one value.
static uint32_t facts_agreed(const struct strong_facts *a, const struct strong_facts *b) {
    uint32_t equal = 0;
    for (int i = 0; i < STRONG_FACT_COUNT; i++) equal |= (uint32_t)(a->values[i] == b->values[i]) << i;
    return a->known & b->known & equal;
}

static bool facts_hold(const struct strong_facts *assumed, const struct strong_facts *observed) {
    return facts_agreed(assumed, observed) == assumed->known;
}

// Forgets those that have no bit in `kept`.
static void facts_keep(struct strong_facts *facts, uint32_t kept) {
    facts->known &= kept;
    for (int i = 0; i < STRONG_FACT_COUNT; i++)
        if (!is_known(facts, i)) facts->values[i] = 0;
}

// ---- The facts whose code has won a trial, in this process or in an earlier one ----

enum { MOST_WINNERS = 8 };

// They come from measurements, which differ between cards that run the same code.
static struct hash winners_key(const struct code_source *source, size_t kernel) {
    struct hash key = kernel_key(source, kernel, "winners");
    hash_add_string(&key, source->device->info.name);
    return key;
}

// Newest first.
static size_t read_winners(struct code_source *source, size_t kernel, struct launch_facts winners[MOST_WINNERS]) {
    struct blob stored;
    if (!cache_read(winners_key(source, kernel), &stored)) return 0;
    size_t size = stored.size <= MOST_WINNERS * sizeof *winners ? stored.size : 0;
    memcpy(winners, stored.data, size);
    free(stored.data);
    return size / sizeof *winners;
}

static void store_winner(struct code_source *source, size_t kernel, const struct launch_facts *winner) {
    struct launch_facts winners[1 + MOST_WINNERS] = {*winner};
    size_t count = 1 + read_winners(source, kernel, winners + 1);
    cache_write(winners_key(source, kernel), winners, min_size(count, MOST_WINNERS) * sizeof *winners);
}

// Looks for the newest winner that suits a launch with these facts, and makes the strong ones its own.
static bool find_stored_winner(struct code_source *source, size_t kernel, struct launch_facts *facts) {
    struct launch_facts winners[MOST_WINNERS];
    size_t count = read_winners(source, kernel, winners);
    for (const struct launch_facts *winner = winners; winner < winners + count; winner++) {
        if (memcmp(winner, facts, offsetof(struct launch_facts, strong)) != 0) continue;
        if (!facts_hold(&winner->strong, &facts->strong)) continue;
        facts_keep(&facts->strong, winner->strong.known);
        facts->strong.tactic = winner->strong.tactic;
        return true;
    }
    return false;
}

// ---- The thread ----

// The one thread that compiles in the background. The process does not wait for it to end: neither LLVM nor CUDA is
// taken apart at exit (compiler/llvm/statics.c, device/cuda/libcuda.c), and the cache looks after its own writes.

struct background_task {
    void (*run)(struct background_task *task);
    struct object *owner; // of the task's memory: retained until it is over
    struct background_task *next;
};

static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct background_task *first_task, **tasks_tail = &first_task;
static bool has_thread;

// Null ends the thread.
static struct background_task *take_task(void) {
    pthread_mutex_lock(&tasks_lock);
    struct background_task *task = first_task;
    if (task) first_task = task->next;
    if (!first_task) tasks_tail = &first_task;
    has_thread = task;
    pthread_mutex_unlock(&tasks_lock);
    return task;
}

static void *run_tasks(void *unused) {
    for (struct background_task *task; (task = take_task());) {
        struct object *owner = task->owner;
        if (owner->references > 1) task->run(task);
        release(owner);
        gate_resume(gate_pause()); // a fork waits for one task, and not for all
    }
    return unused;
}

// The task is dropped if by its turn nothing else holds its owner, or if there is no thread.
static void post_task(struct background_task *task) {
    pthread_mutex_lock(&tasks_lock);
    if (!has_thread) {
        has_thread = thread_start("weft tuning", 0, run_tasks, NULL) == CL_SUCCESS;
        if (!has_thread) clear_reason();
    }
    if (has_thread) {
        retain(task->owner);
        task->next = NULL;
        *tasks_tail = task;
        tasks_tail = &task->next;
    }
    pthread_mutex_unlock(&tasks_lock);
}

void tuning_after_fork(void) { has_thread = false; }

// ---- Tunings ----

enum {
    MOST_CANDIDATES = 8,
    FEWEST_SAMPLES = 6,                              // that have to agree on a fact
    MOST_TRIAL_LAUNCHES = 2 * MOST_TRIAL_TIMES + 16, // a few may fail
    MOST_TRIAL_MISSES = 1000,                        // launches in a row that the candidate does not suit
    LONGEST_GAP = 1 << 16,                           // launches between two samples
};
#define SHORTEST_LAUNCH (10 * MICROSECOND) // no code could make a shorter one much faster
#define SHORTEST_WATCH (80 * MILLISECOND)
#define SAMPLE_PERIOD (20 * MILLISECOND)

struct candidate {
    struct tuning *tuning;
    struct launch_facts facts;
    struct loaded_kernel *kernel; // it stays loaded even if it loses, since queued launches may have it
    atomic_bool has_won;
    struct background_task compiling, saving;
    struct trial trial;
    unsigned launches, misses; // in the trial
    bool goes_second;          // in the current pair of launches
};

struct tuning {
    struct code_source *source;
    size_t index;
    const struct launch_facts *facts;
    bool is_forced;
    const struct loaded_kernel *kernel; // the variant's own

    // Launches read these without the lock.
    atomic_int countdown; // to the next sample
    atomic_uint count;
    struct candidate *candidates[MOST_CANDIDATES];
    struct candidate *_Atomic on_trial;
    atomic_bool has_winner;

    pthread_mutex_t lock;
    bool is_busy; // with a candidate, from its compilation to its verdict
    bool has_read_winners;
    struct background_task restoring;
    uint64_t launches, random;
    uint32_t gap;
    uint64_t latest_time;   // of a sample
    uint64_t time_to_watch; // the time to be watched for the next candidate
    struct watch {
        struct strong_facts common;
        unsigned samples;
        uint64_t time;
    } watch;
};

struct tuning *tuning_create(struct code_source *source, size_t kernel, const struct launch_facts *facts,
                             const struct loaded_kernel *code, uint64_t compile_time) {
    const char *mode = settings()->variants ?: "";
    if (!strcmp(mode, "off") || source->executable->kernels[kernel].needs_report) return NULL;
    if (!facts->local_size[0] || !facts->small_range || !facts->uniform_groups) return NULL;
    struct tuning *tuning = malloc(sizeof *tuning);
    if (!tuning) return NULL;
    *tuning = (struct tuning){
        .source = source,
        .index = kernel,
        .facts = facts,
        .kernel = code,
        .is_forced = !strcmp(mode, "force"),
        .countdown = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .gap = 2,
        .time_to_watch = max_size(SHORTEST_WATCH, compile_time),
    };
    return tuning;
}

void tuning_free(struct tuning *tuning) {
    if (!tuning) return;
    cl_device_id device = tuning->source->device;
    for (unsigned i = 0; i < tuning->count; i++) {
        if (tuning->candidates[i]->kernel) device->ops->unload(device, tuning->candidates[i]->kernel);
        free(tuning->candidates[i]);
    }
    free(tuning);
}

// ---- Candidates. The lock is held, except by tasks and where that is noted. ----

static void log_outcome(const struct candidate *candidate, const char *outcome) {
    static const char *const TACTICS[] = {"", ", further unrolling", ", merged work-groups"};
    const struct tuning *tuning = candidate->tuning;
    const struct strong_facts *facts = &candidate->facts.strong;
    log_message(LOG_INFO, "a variant of %s with %d settled integers%s%s %s",
                tuning->source->executable->kernels[tuning->index].name,
                __builtin_popcount(facts->known >> FACT_INTEGER),
                is_known(facts, FACT_SEPARATE) ? ", separate buffers" : "", TACTICS[facts->tactic], outcome);
}

// Needs no lock. A later winner has beaten the earlier ones.
static const struct candidate *find_winner(const struct tuning *tuning, const struct strong_facts *observed) {
    for (unsigned i = tuning->count; i-- > 0;) {
        const struct candidate *candidate = tuning->candidates[i];
        if (candidate->has_won && facts_hold(&candidate->facts.strong, observed)) return candidate;
    }
    return NULL;
}

// A fact for which code has been made with two different values would probably take a third.
static void drop_varying_facts(const struct tuning *tuning, struct strong_facts *facts) {
    for (unsigned i = 1; i < tuning->count; i++) {
        for (unsigned j = 0; j < i; j++) {
            const struct strong_facts *a = &tuning->candidates[i]->facts.strong,
                                      *b = &tuning->candidates[j]->facts.strong;
            facts_keep(facts, ~(a->known & b->known) | facts_agreed(a, b));
        }
    }
}

static bool has_tried(const struct tuning *tuning, const struct strong_facts *facts) {
    for (unsigned i = 0; i < tuning->count; i++) {
        const struct strong_facts *tried = &tuning->candidates[i]->facts.strong;
        if (tried->known == facts->known && facts_hold(tried, facts)) return true;
    }
    return false;
}

// Null if there is no room for another.
static struct candidate *add_candidate(struct tuning *tuning, const struct strong_facts *facts) {
    struct candidate *candidate = tuning->count < MOST_CANDIDATES ? malloc(sizeof *candidate) : NULL;
    if (!candidate) return NULL;
    *candidate = (struct candidate){tuning, *tuning->facts};
    candidate->facts.strong = *facts;
    tuning->candidates[tuning->count] = candidate;
    tuning->count++;
    return candidate;
}

// Needs no lock.
static cl_int load_candidate(struct candidate *candidate) {
    struct text log = {0};
    struct loaded_kernel *kernel;
    cl_int status = code_load(candidate->tuning->source, candidate->tuning->index, &candidate->facts, &log, &kernel);
    text_free(&log);
    if (status == CL_SUCCESS) candidate->kernel = kernel;
    return status;
}

// Needs no lock. The application loses nothing by a failure, and is not told.
static bool load_quietly(struct candidate *candidate) {
    if (load_candidate(candidate) == CL_SUCCESS) return true;
    log_outcome(candidate, "cannot be compiled");
    clear_reason();
    return false;
}

static void declare_winner(struct candidate *candidate) { candidate->tuning->has_winner = candidate->has_won = true; }

static bool can_merge(const struct tuning *tuning, const struct strong_facts *facts) {
    uint64_t groups = facts->values[FACT_GLOBAL_SIZE] / tuning->facts->local_size[0];
    return tuning->source->device->target.capabilities.has_tactics && merged_groups(groups) > 1 &&
           tuning->source->executable->kernels[tuning->index].has_independent_items;
}

// The one that could help some code, if any. Work-groups that wait for each other have a loop, and are never merged.
static enum tactic tactic_for(const struct tuning *tuning, const struct strong_facts *facts,
                              const struct loaded_kernel *code) {
    if (code->cost) return can_merge(tuning, facts) ? TACTIC_MERGE : TACTIC_NONE;
    return tuning->source->device->target.capabilities.has_tactics ? TACTIC_UNROLL : TACTIC_NONE;
}

// ---- Tasks ----

static void post(struct tuning *tuning, struct background_task *task, void (*run)(struct background_task *task)) {
    *task = (struct background_task){run, &tuning->source->object};
    post_task(task);
}

static void compile_candidate(struct background_task *task) {
    struct candidate *candidate = CONTAINER_OF(task, struct candidate, compiling);
    struct tuning *tuning = candidate->tuning;
    bool is_loaded = load_quietly(candidate);
    pthread_mutex_lock(&tuning->lock);
    tuning->on_trial = is_loaded ? candidate : NULL;
    tuning->is_busy = is_loaded;
    pthread_mutex_unlock(&tuning->lock);
}

static void save_winner(struct background_task *task) {
    const struct candidate *candidate = CONTAINER_OF(task, struct candidate, saving);
    store_winner(candidate->tuning->source, candidate->tuning->index, &candidate->facts);
}

// What has won before needs no second trial.
static void restore_winner(struct background_task *task) {
    struct tuning *tuning = CONTAINER_OF(task, struct tuning, restoring);
    struct launch_facts facts = *tuning->facts;
    pthread_mutex_lock(&tuning->lock);
    facts.strong = tuning->watch.common;
    pthread_mutex_unlock(&tuning->lock);
    bool is_found = find_stored_winner(tuning->source, tuning->index, &facts) &&
                    (facts.strong.tactic < TACTIC_MERGE ||
                     (facts.strong.tactic == TACTIC_MERGE && can_merge(tuning, &facts.strong)));

    pthread_mutex_lock(&tuning->lock);
    struct candidate *candidate = is_found ? add_candidate(tuning, &facts.strong) : NULL;
    tuning->is_busy = false;
    pthread_mutex_unlock(&tuning->lock);
    if (!candidate || !load_quietly(candidate)) return;
    declare_winner(candidate);
    log_outcome(candidate, "was faster in an earlier run");
}

// ---- Trials ----

static void start_candidate(struct tuning *tuning, const struct strong_facts *facts) {
    struct candidate *candidate = add_candidate(tuning, facts);
    tuning->is_busy = candidate;
    if (candidate) post(tuning, &candidate->compiling, compile_candidate);
}

static void end_trial(struct tuning *tuning) {
    tuning->on_trial = NULL;
    tuning->is_busy = false;
    tuning->watch = (struct watch){0};
}

static uint32_t next_random(struct tuning *tuning) {
    tuning->random = tuning->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(tuning->random >> 33);
}

// Each code gets one launch of a pair. Chance decides which, so that no rhythm of the application's favours either.
static void take_turn(struct candidate *candidate, struct command *command, const struct strong_facts *observed) {
    struct tuning *tuning = candidate->tuning;
    candidate->misses = facts_hold(&candidate->facts.strong, observed) ? 0 : candidate->misses + 1;
    if (candidate->misses == MOST_TRIAL_MISSES) end_trial(tuning);
    if (candidate->misses || candidate->launches == MOST_TRIAL_LAUNCHES) return;
    bool is_second = candidate->launches++ % 2;
    if (!is_second) candidate->goes_second = next_random(tuning) % 2;
    command->sample = (struct sample){tuning, candidate, .runs_candidate = is_second == candidate->goes_second};
}

static void add_trial_time(struct candidate *candidate, const struct command *command, uint64_t time) {
    struct tuning *tuning = candidate->tuning;
    const uint64_t *size = command->work.launch.info.global_size;
    double items = (double)size[0] * (double)size[1] * (double)size[2];
    enum verdict verdict = trial_add(&candidate->trial, command->sample.runs_candidate, items, time);
    if (verdict == VERDICT_OPEN) return;
    log_outcome(candidate, verdict == VERDICT_FASTER ? "is faster" : "is not faster");
    end_trial(tuning);
    if (verdict == VERDICT_FASTER) {
        declare_winner(candidate);
        post(tuning, &candidate->saving, save_winner);
    }
    struct strong_facts next = candidate->facts.strong;
    if (next.tactic) return;
    next.tactic = tactic_for(tuning, &next, candidate->kernel);
    if (next.tactic) start_candidate(tuning, &next);
}

// ---- Watching ----

// Samples thin out as launches add up, until they are SAMPLE_PERIOD apart. The gaps are irregular, lest an argument
// that goes round in a cycle seem constant.
static uint32_t next_gap(struct tuning *tuning) {
    uint64_t gap = min_size(tuning->launches / 4, LONGEST_GAP);
    if (tuning->latest_time) gap = min_size(gap, SAMPLE_PERIOD / tuning->latest_time);
    return (uint32_t)(1 + gap / 2 + next_random(tuning) % (gap + 1));
}

static void watch(struct tuning *tuning, struct command *command, const struct strong_facts *observed) {
    struct watch *watch = &tuning->watch;
    if (!watch->samples++) watch->common = *observed;
    facts_keep(&watch->common, facts_agreed(&watch->common, observed));
    command->sample = (struct sample){tuning, .launches = tuning->gap};
    tuning->launches += tuning->gap;
    tuning->gap = next_gap(tuning);
    tuning->countdown = tuning->count < MOST_CANDIDATES ? (int)tuning->gap - 1 : INT32_MAX;
}

// Each candidate costs twice the time of the one before, so compiling takes an ever smaller share.
static void close_watch(struct tuning *tuning) {
    struct strong_facts facts = tuning->watch.common;
    tuning->watch = (struct watch){0};
    drop_varying_facts(tuning, &facts);
    if (!facts.known || has_tried(tuning, &facts)) return;
    tuning->time_to_watch *= 2;
    start_candidate(tuning, &facts);
}

static void count_time(struct tuning *tuning, uint32_t launches, uint64_t time) {
    tuning->latest_time = time;
    if (time < SHORTEST_LAUNCH) return;
    tuning->watch.time += launches * time;
    if (tuning->is_busy) return;
    if (!tuning->has_read_winners) {
        tuning->has_read_winners = tuning->is_busy = true;
        post(tuning, &tuning->restoring, restore_winner);
    } else if (tuning->watch.time >= tuning->time_to_watch && tuning->watch.samples >= FEWEST_SAMPLES) {
        close_watch(tuning);
    }
}

static void record_sample(struct command *command) {
    if (command->work.status != CL_SUCCESS) return;
    const struct sample *sample = &command->sample;
    struct tuning *tuning = sample->tuning;
    uint64_t time = command->work.ended_at - command->work.started_at;
    pthread_mutex_lock(&tuning->lock);
    if (!sample->trial)
        count_time(tuning, sample->launches, time);
    else if (sample->trial == tuning->on_trial)
        add_trial_time(sample->trial, command, time);
    pthread_mutex_unlock(&tuning->lock);
}

// ---- Launches ----

static cl_int force(struct tuning *tuning, struct strong_facts *observed, const struct candidate **chosen) {
    *chosen = find_winner(tuning, observed);
    if (*chosen) return CL_SUCCESS;
    drop_varying_facts(tuning, observed);
    observed->tactic = tactic_for(tuning, observed, tuning->kernel);
    struct candidate *candidate = observed->known ? add_candidate(tuning, observed) : NULL;
    if (!candidate) return CL_SUCCESS;
    if (load_candidate(candidate) != CL_SUCCESS)
        return FAIL(CL_OUT_OF_RESOURCES, "the forced variant cannot be compiled: %s", failure_reason());
    declare_winner(candidate);
    *chosen = candidate;
    return CL_SUCCESS;
}

static cl_int take_part(struct tuning *tuning, struct command *command, struct strong_facts *observed,
                        const struct candidate **chosen) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&tuning->lock);
    if (tuning->is_forced)
        status = force(tuning, observed, chosen);
    else if (tuning->on_trial)
        take_turn(tuning->on_trial, command, observed);
    else
        watch(tuning, command, observed);
    pthread_mutex_unlock(&tuning->lock);
    if (command->sample.tuning) {
        command->work.is_timed = true;
        command->finished = record_sample;
    }
    if (command->sample.runs_candidate) *chosen = command->sample.trial;
    return status;
}

// Threads that launch at once may lose a count, which only delays a sample.
static bool count_down(struct tuning *tuning) {
    int left = atomic_load_explicit(&tuning->countdown, memory_order_relaxed);
    if (left > 0) atomic_store_explicit(&tuning->countdown, left - 1, memory_order_relaxed);
    return left <= 0;
}

static void use_code(const struct candidate *candidate, struct launch *launch) {
    launch->kernel = candidate->kernel;
    if (candidate->facts.strong.tactic == TACTIC_MERGE)
        launch->info.group_count[0] /= merged_groups(launch->info.group_count[0]);
}

cl_int tuning_select(struct tuning *tuning, struct command *command) {
    bool needs_lock = count_down(tuning) || tuning->on_trial || tuning->is_forced;
    if (!needs_lock && !tuning->has_winner) return CL_SUCCESS;
    struct strong_facts observed;
    facts_observe(command, &observed);
    const struct candidate *chosen = find_winner(tuning, &observed);
    if (needs_lock) TRY(take_part(tuning, command, &observed, &chosen));
    if (chosen) use_code(chosen, &command->work.launch);
    return CL_SUCCESS;
}

cl_int tuning_settle(struct tuning *tuning, struct command *command) {
    if (tuning->is_forced) return tuning_select(tuning, command);
    struct strong_facts observed;
    facts_observe(command, &observed);
    const struct candidate *winner = find_winner(tuning, &observed);
    if (winner) use_code(winner, &command->work.launch);
    return CL_SUCCESS;
}
