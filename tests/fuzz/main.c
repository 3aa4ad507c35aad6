// Runs random kernels at several vector widths, in worker processes that may crash, and compares them with width 1.
#include "fuzz/execute.h"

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

enum { MAX_WIDTHS = 16, MAX_WORKERS = 256, EXIT_USAGE = 2 };

static const char usage[] =
    "usage: fuzz_vectoriser [OPTION]...\n"
    "Checks that random kernels give the same bits at each vector width as at width 1.\n"
    "\n"
    "  --first SEED    the first seed (1)\n"
    "  --count N       how many seeds (100)\n"
    "  --workers N     how many processes (one for each core)\n"
    "  --widths LIST   of 1, 2, 4, 8, 16, 32, 64 and auto (4,8,16,32,auto)\n"
    "  --timeout S     the seconds after which one build and its runs count as a hang (60)\n"
    "  --print SEED    print that seed's kernel and launches, and run nothing\n"
    "  --portable      no floating point or recursion, so that all drivers must agree\n"
    "  --checksums     print each seed's checksum at the driver's own width, and compare nothing\n"
    "\n"
    "OCL_ICD_VENDORS selects the driver, and WEFT_CPU_TARGET the instruction set.\n"
    "Exits with 1 after any difference, crash, hang or failed build.\n";

static struct {
    uint64_t first, count, workers, timeout;
    unsigned widths[MAX_WIDTHS], width_count;
    bool print, portable, checksums;
} options = {.first = 1, .count = 100, .timeout = 60, .widths = {4, 8, 16, 32, AUTOMATIC_WIDTH}, .width_count = 5};

// Shared by all processes.
static struct progress {
    atomic_uint_fast64_t started, failures;
    struct worker {
        pid_t process;
        bool busy;
        uint64_t seed;
        unsigned width;
    } workers[MAX_WORKERS];
} *progress;

static void report(const struct worker *worker, const char *problem) {
    char width[16] = "auto";
    if (worker->width != AUTOMATIC_WIDTH) snprintf(width, sizeof width, "%u", worker->width);
    printf("seed %" PRIu64 ", width %s: %s\n", worker->seed, width, problem);
    progress->failures++;
}

// ---- A worker ----

static struct outcome execute_watched(struct worker *worker, const struct trial *trial, unsigned width) {
    worker->width = width;
    alarm(options.timeout);
    return execute(trial, width);
}

static void compare_widths(struct worker *worker, const struct trial *trial) {
    struct outcome expected = execute_watched(worker, trial, 1);
    for (unsigned i = 0; i < options.width_count; i++) {
        if (options.widths[i] == 1) continue;
        struct outcome got = execute_watched(worker, trial, options.widths[i]);
        struct text difference = {0};
        if (outcomes_differ(trial, &got, &expected, &difference)) report(worker, text_string(&difference));
        text_free(&difference);
        free_outcome(&got);
    }
    free_outcome(&expected);
}

static void print_checksum(struct worker *worker, const struct trial *trial) {
    struct outcome outcome = execute_watched(worker, trial, AUTOMATIC_WIDTH);
    printf("%" PRIu64 " %016" PRIx64 "\n", trial->seed, outcome_checksum(&outcome));
    free_outcome(&outcome);
}

static void work(struct worker *worker) {
    open_device();
    for (uint64_t number; (number = progress->started++) < options.count;) {
        worker->seed = options.first + number;
        worker->busy = true;
        struct trial trial = make_trial(worker->seed, options.portable);
        options.checksums ? print_checksum(worker, &trial) : compare_widths(worker, &trial);
        text_free(&trial.source);
        worker->busy = false;
    }
}

// ---- The supervisor ----

static void start_worker(struct worker *worker) {
    worker->busy = false;
    pid_t process = fork();
    if (process < 0) {
        perror("fork");
        exit(EXIT_FAILURE);
    }
    if (process == 0) {
        work(worker);
        exit(EXIT_SUCCESS);
    }
    worker->process = process;
}

static const char *cause_of_death(int status) {
    if (!WIFSIGNALED(status)) return "the driver reported an error";
    return WTERMSIG(status) == SIGALRM ? "no result in time" : strsignal(WTERMSIG(status));
}

// A worker that dies in a trial is replaced. One that dies outside any would only die again.
static void supervise(void) {
    for (unsigned i = 0; i < options.workers; i++) start_worker(&progress->workers[i]);
    int status;
    for (pid_t process; (process = wait(&status)) > 0;) {
        struct worker *worker = progress->workers;
        while (worker->process != process) worker++;
        if (worker->busy) {
            report(worker, cause_of_death(status));
            start_worker(worker);
        } else if (status) {
            printf("outside any trial: %s\n", cause_of_death(status));
            progress->failures++;
        }
    }
}

// ---- The command line ----

static void print_sizes(const char *name, const size_t *sizes, unsigned dimensions) {
    for (unsigned axis = 0; axis < dimensions; axis++) printf("%s%zu", axis ? "x" : name, sizes[axis]);
}

static void print_trial(void) {
    struct trial trial = make_trial(options.first, options.portable);
    for (unsigned i = 0; i < trial.launch_count; i++) {
        const struct launch *launch = &trial.launches[i];
        printf("// launch %u:", i);
        print_sizes(" global ", launch->global, trial.dimensions);
        if (launch->local[0]) print_sizes(", local ", launch->local, trial.dimensions);
        print_sizes(", offset ", launch->offset, trial.dimensions);
        printf(", n %d, reach %d, edge %#x\n", launch->n, launch->reach, launch->edge);
    }
    fputs(text_string(&trial.source), stdout);
    text_free(&trial.source);
}

static _Noreturn void refuse(const char *text) {
    fprintf(stderr, "fuzz_vectoriser: bad argument '%s'; see --help\n", text);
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

static void read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"first", required_argument, .val = 'f'},   {"count", required_argument, .val = 'n'},
        {"workers", required_argument, .val = 'j'}, {"widths", required_argument, .val = 'w'},
        {"timeout", required_argument, .val = 't'}, {"print", required_argument, .val = 'p'},
        {"portable", no_argument, .val = 'P'},      {"checksums", no_argument, .val = 'c'},
        {"help", no_argument, .val = 'h'},          {0},
    };
    options.workers = min_size(sysconf(_SC_NPROCESSORS_ONLN), MAX_WORKERS);
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        options.print |= option == 'p';
        switch (option) {
        case 'f':
        case 'p': options.first = read_number(optarg, 0, INT64_MAX); break;
        case 'n': options.count = read_number(optarg, 1, INT64_MAX); break;
        case 'j': options.workers = read_number(optarg, 1, MAX_WORKERS); break;
        case 't': options.timeout = read_number(optarg, 1, INT32_MAX); break;
        case 'w': read_widths(optarg); break;
        case 'P': options.portable = true; break;
        case 'c': options.checksums = true; break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: exit(EXIT_USAGE);
        }
    }
    if (optind < argc) refuse(argv[optind]);
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    if (options.print) {
        print_trial();
        return EXIT_SUCCESS;
    }
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("WEFT_CPU_THREADS", "2", false); // the workers already fill the cores
    supervise();
    fprintf(stderr, "%zu kernels, %zu failures\n", min_size(progress->started, options.count),
            (size_t)progress->failures);
    return progress->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
