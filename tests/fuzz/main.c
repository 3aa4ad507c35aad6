// Runs random kernels in worker processes that may crash, and compares their results with the reference's.
#include "fuzz/execute.h"
#include "fuzz/shrink.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WIDTHS = 16, MAX_WORKERS = 256, EXIT_USAGE = 2, EXIT_DIFFERENCE = 3 };

static const char usage[] =
    "usage: fuzz_kernels [OPTION]... [FILE]...\n"
    "Checks that random kernels, or those in the files, give the results that an interpreter gives.\n"
    "\n"
    "  --device KIND   cpu or gpu (cpu)\n"
    "  --first SEED    the first seed (1)\n"
    "  --count N       how many seeds (100)\n"
    "  --workers N     how many processes (one for each core)\n"
    "  --widths LIST   of 1, 2, 4, 8, 16, 32, 64 and auto, each of which is run (the one that the seed chooses)\n"
    "  --with LIST     features for every kernel, of: aliases, arbitrary, arrays, atomics, barriers, dimensions,\n"
    "                  gotos, helpers, images, non-uniform, offsets, ragged, reals, recursion, structs, sub-groups,\n"
    "                  vectors and work-groups\n"
    "  --without LIST  features for none\n"
    "  --rounds N      how often each launch is run, so that a variant may take over (1)\n"
    "  --timeout S     the seconds after which one build and its runs count as a hang (60)\n"
    "  --print SEED    print that seed's kernel and launches as a FILE, and run nothing\n"
    "  --shrink SEED   the same, without whatever the seed's failure does not need\n"
    "\n"
    "OCL_ICD_VENDORS selects the driver, and WEFT_CPU_TARGET the instruction set. Each seed chooses WEFT_VARIANTS and\n"
    "WEFT_CPU_STREAMING unless they are set. Exits with 1 after any difference, crash, hang or failed build.\n";

static struct {
    enum { RUN, PRINT, SHRINK } action;
    uint64_t first, count, workers, timeout, rounds;
    struct bias bias;
    unsigned widths[MAX_WIDTHS], width_count;
    bool is_gpu;
} options = {.first = 1, .count = 100, .timeout = 60, .rounds = 1};

// Shared by all processes.
static struct progress {
    atomic_uint_fast64_t passed[SETTINGS_COUNT]; // the seeds that workers with those settings have looked at
    atomic_uint_fast64_t kernels, failures;
    struct worker {
        pid_t process;
        bool busy, in_reference;
        char name[256];
        unsigned width;
    } workers[MAX_WORKERS];
} *progress;

static void report(const struct worker *worker, const char *problem) {
    char width[16] = "auto";
    if (worker->width != AUTOMATIC_WIDTH) snprintf(width, sizeof width, "%u", worker->width);
    fprintf(options.action == SHRINK ? stderr : stdout, "%s, width %s: %s%s\n", worker->name, width, problem,
            worker->in_reference ? ", in the reference" : "");
    progress->failures++;
}

// ---- A worker ----

// Returns true in the new process, once it has the device.
static bool fork_worker(struct worker *worker, unsigned settings) {
    worker->busy = worker->in_reference = false;
    pid_t process = fork();
    if (process < 0) {
        perror("fork");
        exit(EXIT_FAILURE);
    }
    if (process) {
        worker->process = process;
        return false;
    }
    if (settings & FORCED_VARIANTS) setenv("WEFT_VARIANTS", "force", false);
    if (settings & STREAMING) setenv("WEFT_CPU_STREAMING", "1", false);
    alarm(options.timeout);
    open_device(options.is_gpu);
    return true;
}

static bool check_trial(struct worker *worker, struct trial trial) {
    bool passes = true;
    worker->busy = true;
    progress->kernels++;
    for (unsigned i = 0; i < max_size(options.width_count, 1); i++) {
        worker->width = trial.width = options.width_count ? options.widths[i] : trial.width;
        alarm(options.timeout);
        struct text difference = {0};
        if (trial_differs(&trial, options.rounds, &worker->in_reference, &difference)) {
            report(worker, text_string(&difference));
            passes = false;
        }
        text_free(&difference);
    }
    worker->busy = false;
    return passes;
}

// A GPU has no streaming, so there are fewer kinds of worker for it.
static unsigned settings_in_use(unsigned settings) { return options.is_gpu ? settings & ~STREAMING : settings; }

static void work(struct worker *worker, unsigned settings) {
    for (uint64_t number; (number = progress->passed[settings]++) < options.count;) {
        uint64_t seed = options.first + number;
        if (settings_in_use(settings_of_seed(seed)) != settings) continue;
        snprintf(worker->name, sizeof worker->name, "seed %" PRIu64, seed);
        struct trial trial = make_trial(seed, options.bias);
        check_trial(worker, trial);
        free_trial(&trial);
    }
}

// ---- The supervisor ----

// A driver reads its settings once, so a worker takes only the seeds that have the same, and then makes way.
static void start_worker(struct worker *worker) {
    for (unsigned settings = 0; settings < SETTINGS_COUNT; settings++) {
        uint64_t number = progress->passed[settings];
        while (number < options.count && settings_in_use(settings_of_seed(options.first + number)) != settings)
            number++;
        if (number >= options.count) continue;
        if (!fork_worker(worker, settings)) return;
        work(worker, settings);
        exit(EXIT_SUCCESS);
    }
}

// Returns false if the worker died outside any trial, as another would.
static bool note_end(struct worker *worker, int status) {
    const char *cause = !WIFSIGNALED(status)          ? "the driver reported an error"
                        : WTERMSIG(status) == SIGALRM ? "no result in time"
                                                      : strsignal(WTERMSIG(status));
    if (worker->busy) report(worker, cause);
    if (worker->busy || !status || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_DIFFERENCE)) return true;
    printf("outside any trial: %s\n", cause);
    progress->failures++;
    return false;
}

static void supervise(void) {
    for (unsigned i = 0; i < options.workers; i++) start_worker(&progress->workers[i]);
    int status;
    for (pid_t process; (process = wait(&status)) > 0;) {
        struct worker *worker = progress->workers;
        while (worker->process != process) worker++;
        if (note_end(worker, status)) start_worker(worker);
    }
}

// Returns the status of a process that runs this trial alone.
static int run_alone(const struct trial *trial) {
    struct worker *worker = progress->workers;
    if (fork_worker(worker, trial->settings)) exit(check_trial(worker, *trial) ? EXIT_SUCCESS : EXIT_DIFFERENCE);
    int status = 0;
    waitpid(worker->process, &status, 0);
    note_end(worker, status);
    return status;
}

static void run_file(const char *path) {
    struct trial trial;
    if (!read_trial(path, &trial)) {
        fprintf(stderr, "fuzz_kernels: cannot read a trial from '%s'\n", path);
        exit(EXIT_USAGE);
    }
    snprintf(progress->workers->name, sizeof progress->workers->name, "%s", path);
    run_alone(&trial);
    free_trial(&trial);
}

static int first_status;

static bool fails_as_at_first(const struct trial *trial) {
    return run_alone(trial) == first_status && !progress->workers->in_reference;
}

static int print_seed(void) {
    struct trial trial = make_trial(options.first, options.bias);
    if (options.width_count) trial.width = options.widths[0];
    if (options.action == SHRINK) {
        snprintf(progress->workers->name, sizeof progress->workers->name, "seed %" PRIu64, trial.seed);
        first_status = run_alone(&trial);
        if (first_status) shrink(&trial, fails_as_at_first);
    }
    bool prints = options.action == PRINT || first_status;
    if (prints)
        print_trial(&trial);
    else
        fputs("fuzz_kernels: that seed does not fail\n", stderr);
    free_trial(&trial);
    return prints ? EXIT_SUCCESS : EXIT_FAILURE;
}

// ---- The command line ----

static _Noreturn void refuse(const char *text) {
    fprintf(stderr, "fuzz_kernels: bad argument '%s'; see --help\n", text);
    exit(EXIT_USAGE);
}

static uint64_t read_number(const char *text, uint64_t least, uint64_t most) {
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || number < least || number > most) refuse(text);
    return number;
}

static void read_widths(char *list) {
    options.width_count = 0;
    for (const char *text; (text = strsep(&list, ","));) {
        unsigned width = strcmp(text, "auto") ? read_number(text, 1, 64) : AUTOMATIC_WIDTH;
        if (options.width_count == MAX_WIDTHS || (width != AUTOMATIC_WIDTH && !is_power_of_two(width))) refuse(text);
        options.widths[options.width_count++] = width;
    }
}

static void read_features(char *list, uint64_t *features) {
    for (const char *text; (text = strsep(&list, ","));) {
        if (!find_feature(text)) refuse(text);
        *features |= find_feature(text);
    }
}

static void read_device(const char *text) {
    options.is_gpu = !strcmp(text, "gpu");
    if (!options.is_gpu && strcmp(text, "cpu")) refuse(text);
}

static void read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"first", required_argument, .val = 'f'},
        {"count", required_argument, .val = 'n'},
        {"workers", required_argument, .val = 'j'},
        {"widths", required_argument, .val = 'w'},
        {"timeout", required_argument, .val = 't'},
        {"print", required_argument, .val = 'p'},
        {"device", required_argument, .val = 'd'},
        {"without", required_argument, .val = 'x'},
        {"rounds", required_argument, .val = 'r'},
        {"shrink", required_argument, .val = 's'},
        {"with", required_argument, .val = 'i'},
        {"help", no_argument, .val = 'h'},
        {0},
    };
    options.workers = min_size(sysconf(_SC_NPROCESSORS_ONLN), MAX_WORKERS);
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'p' || option == 's') options.action = option == 'p' ? PRINT : SHRINK;
        switch (option) {
        case 'f':
        case 'p':
        case 's': options.first = read_number(optarg, 0, INT64_MAX); break;
        case 'n': options.count = read_number(optarg, 1, INT64_MAX); break;
        case 'j': options.workers = read_number(optarg, 1, MAX_WORKERS); break;
        case 't': options.timeout = read_number(optarg, 1, INT32_MAX); break;
        case 'r': options.rounds = read_number(optarg, 1, INT32_MAX); break;
        case 'w': read_widths(optarg); break;
        case 'i': read_features(optarg, &options.bias.with); break;
        case 'x': read_features(optarg, &options.bias.without); break;
        case 'd': read_device(optarg); break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: exit(EXIT_USAGE);
        }
    }
    if (optind < argc && options.action != RUN) refuse(argv[optind]);
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("WEFT_VERIFY", "1", false);
    setenv("WEFT_CACHE", "off", false);
    setenv("WEFT_CPU_THREADS", "2", false); // the workers already fill the cores
    if (!options.is_gpu) setenv("WEFT_CUDA_DEVICES", "none", false);
    if (options.action != RUN) return print_seed();

    if (optind == argc) supervise();
    for (int i = optind; i < argc; i++) run_file(argv[i]);
    fprintf(stderr, "%zu kernels, %zu failures\n", (size_t)progress->kernels, (size_t)progress->failures);
    return progress->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
