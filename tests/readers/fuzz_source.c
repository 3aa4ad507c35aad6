// Builds kernels in which one to three tokens have been changed, in a worker process that may crash. Any build has to
// end in a program or in an error with a log, and a program's kernels have to be generated.
#include "base/common.h"
#include "base/opencl.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_GROWTH (256 * MIB)

enum { MAX_FILE = 64 << 10, MAX_CHANGES = 3, MAX_KERNELS = 256, EXIT_USAGE = 2 };

static const char usage[] =
    "usage: fuzz_source [OPTION]... FILE...\n"
    "Builds the files with one to three tokens changed, inserted or deleted. A file is OpenCL C, or C++ for OpenCL if\n"
    "its name ends in .clcpp. One that the tests have recorded starts with its options and a zero byte.\n"
    "\n"
    "  --first SEED    the first seed (1)\n"
    "  --count N       how many seeds (100)\n"
    "  --generate N    generate a kernel of every Nth mutant that builds (1)\n"
    "  --timeout S     the seconds after which one mutant counts as a hang (60)\n"
    "  --print SEED    print that seed's mutant, and build nothing\n"
    "\n"
    "OCL_ICD_VENDORS selects the driver, and the files and their order what a seed means.\n"
    "Exits with 1 after any crash, hang, loss of memory, error without a log, or kernel that cannot be generated.\n";

// What the files may lack. A token can often stand for another of its group.
static const char *const VOCABULARY[] = {
    ("void bool char uchar short ushort int uint long ulong half float double signed unsigned size_t _Bool __int128 "
     "__bf16 _Float16 auto __auto_type"),
    "float float2 float3 float4 int2 int3 int4 uint4 uchar4 char16 half4 double8 long2",
    "image1d_t image2d_t image3d_t sampler_t event_t queue_t clk_event_t ndrange_t reserve_id_t atomic_int int float",
    ("kernel global local constant private generic read_only write_only read_write pipe const volatile restrict static "
     "extern inline typedef register _Atomic _Complex _Noreturn _Thread_local __extension__"),
    "constexpr mutable explicit friend virtual const static inline noexcept",
    "struct union enum class typename namespace",
    "0 1 2 3 8 16 64 0x7fffffff 4294967296 -1 1e40 1.f 0.5f 1.0 1.h 1.L 1i 'a' \"a\" true false NULL nullptr this",
    "+ - * / % & | ^ << >> < > <= >= == != && || , =",
    "= += -= *= /= %= &= |= ^= <<= >>=",
    "++ -- ! ~ - & * sizeof __real__ new delete throw",
    "if while switch",
    "break continue return",
    "x y z w xy zw xyzw s0 s31 lo hi even",
    "min max fma mad clamp select dot sqrt exp sin abs any printf barrier atomic_add sub_group_reduce_add to_global",
    "get_global_id get_local_id get_group_id get_local_size get_global_size",
    "overloadable packed aligned noinline always_inline const pure weak used constructor noreturn ext_vector_type",
    "static_cast reinterpret_cast const_cast dynamic_cast addrspace_cast",
    "sizeof vec_step _Alignof __typeof__ decltype _Alignas _BitInt __attribute__ asm",
    "else for do case default goto template using operator public try _Generic _Static_assert __label__",
    "( ) [ ] { } [[ ; : :: ? . -> ... # ##",
};

static const char *const C_OPTIONS[] = {"", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CLC++2021"};
static const char *const CXX_OPTIONS[] = {"-cl-std=CLC++1.0", "-cl-std=CLC++2021"};

static struct {
    uint64_t first, count, generate, timeout;
    bool print;
} options = {.first = 1, .count = 100, .generate = 1, .timeout = 60};

static _Noreturn void die(const char *what) {
    perror(what);
    exit(EXIT_FAILURE);
}

// ---- The files ----

struct token {
    const char *text;
    int length;
};

static struct file {
    const char *name, *text;
    const char *options; // null unless it brings its own
    struct token *tokens;
    size_t token_count;
} *files, groups[COUNT_OF(VOCABULARY)];
static size_t file_count;

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_' || c & 0x80; }

static size_t token_length(const char *text) {
    static const char *const LONG_PUNCTUATORS[] = {
        "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "##", "[["};
    size_t length = 1;
    if (*text == '"' || *text == '\'') {
        while (text[length] && text[length] != *text) length += 1 + (text[length] == '\\' && text[length + 1]);
        return length + (text[length] != 0);
    }
    for (size_t i = 0; i < COUNT_OF(LONG_PUNCTUATORS); i++)
        if (!strncmp(text, LONG_PUNCTUATORS[i], strlen(LONG_PUNCTUATORS[i]))) return strlen(LONG_PUNCTUATORS[i]);
    if (!is_in_word(*text)) return 1;
    while (is_in_word(text[length]) || (isdigit((unsigned char)*text) && text[length] == '.')) length++;
    return length;
}

static void find_tokens(struct file *file) {
    file->tokens = calloc(strlen(file->text) + 1, sizeof *file->tokens);
    if (!file->tokens) die(file->name);
    for (const char *at = file->text; *(at += strspn(at, " \t\r\n"));) {
        bool is_comment = !strncmp(at, "//", 2);
        size_t length = is_comment ? strcspn(at, "\n") : token_length(at);
        if (!is_comment) file->tokens[file->token_count++] = (struct token){at, (int)length};
        at += length;
    }
}

// A file that is long or empty is left out.
static void read_file(const char *name) {
    FILE *stream = fopen(name, "r");
    char *text = calloc(MAX_FILE + 1, 1);
    if (!stream || !text) die(name);
    size_t size = fread(text, 1, MAX_FILE, stream);
    fclose(stream);
    bool has_options = strlen(text) < size;
    struct file *file = &files[file_count];
    *file = (struct file){name, has_options ? text + strlen(text) + 1 : text, has_options ? text : NULL};
    find_tokens(file);
    file_count += file->token_count && size < MAX_FILE;
}

// ---- Mutants ----

static uint64_t random_state;

// SplitMix64.
static size_t random_below(size_t bound) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

static struct token any_token(const struct file *file) { return file->tokens[random_below(file->token_count)]; }

static bool holds(const struct file *group, struct token token) {
    for (size_t i = 0; i < group->token_count; i++)
        if (group->tokens[i].length == token.length && !memcmp(group->tokens[i].text, token.text, token.length))
            return true;
    return false;
}

// One of the token's groups, or null.
static const struct file *group_of(struct token token) {
    const struct file *found = NULL;
    for (size_t i = 0, seen = 0; i < COUNT_OF(groups); i++)
        if (holds(&groups[i], token) && !random_below(++seen)) found = &groups[i];
    return found;
}

struct mutant {
    const struct file *file;
    const char *options;
    char *text;
};

static const char *options_for(const struct file *file) {
    const char *suffix = strrchr(file->name, '.');
    if (suffix && !strcmp(suffix, ".clcpp")) return CXX_OPTIONS[random_below(COUNT_OF(CXX_OPTIONS))];
    return file->options && *file->options ? file->options : C_OPTIONS[random_below(COUNT_OF(C_OPTIONS))];
}

static void change_wildly(const struct file *file, struct token old, FILE *stream) {
    enum { REPLACE, INSERT, DELETE, CHANGES };
    size_t change = random_below(CHANGES);
    struct token new = any_token(random_below(2) ? file : &groups[random_below(COUNT_OF(groups))]);
    fprintf(stream, " %.*s %.*s", change == DELETE ? 0 : new.length, new.text, change == INSERT ? old.length : 0,
            old.text);
}

// A word that is in no group gives way to another of the file's.
static void change_gently(const struct file *file, struct token old, FILE *stream) {
    enum { MOST_TRIES = 20 };
    const struct file *group = group_of(old);
    struct token new = any_token(group ?: file);
    for (int i = 0; !group && i < MOST_TRIES && (!isalpha((unsigned char)*new.text) || group_of(new)); i++)
        new = any_token(file);
    fprintf(stream, " %.*s ", new.length, new.text);
}

static bool is_bracket(struct token token) { return strchr("()[]{};,", *token.text); }

// The changes lie anywhere, or close together. Half of the mutants keep their brackets and so get past the parser.
static struct mutant make_mutant(uint64_t seed) {
    enum { CLOSE = 4 };
    random_state = seed * 0xd1342543de82ef95;
    const struct file *file = &files[random_below(file_count)];
    struct mutant mutant = {file, options_for(file)};
    size_t size;
    FILE *stream = open_memstream(&mutant.text, &size);
    if (!stream) die(file->name);
    const char *rest = file->text;
    bool is_gentle = random_below(2);
    size_t changes = 1 + random_below(1 + random_below(MAX_CHANGES)), at = random_below(file->token_count);
    for (; changes && at < file->token_count; changes--) {
        while (is_gentle && is_bracket(file->tokens[at]) && at + 1 < file->token_count) at++;
        struct token old = file->tokens[at];
        fwrite(rest, 1, old.text - rest, stream);
        (is_gentle ? change_gently : change_wildly)(file, old, stream);
        rest = old.text + old.length;
        at += 1 + random_below(random_below(2) ? CLOSE : file->token_count - at);
    }
    fputs(rest, stream);
    if (fclose(stream)) die(file->name);
    return mutant;
}

// ---- The worker ----

// Shared with the supervisor.
static struct progress {
    uint64_t done, built, generated, failures;
    bool is_busy;
} *progress;

static cl_device_id device;
static cl_context context;
static char reason[256];

static void report(const char *problem) {
    printf("seed %" PRIu64 ": %s\n", options.first + progress->done, problem);
    progress->failures++;
}

static void CL_CALLBACK keep_reason(const char *message, const void *detail, size_t size, void *data) {
    (void)detail, (void)size, (void)data;
    snprintf(reason, sizeof reason, "%s", message);
}

static void open_device(void) {
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL))
        exit(EXIT_FAILURE);
    context = clCreateContext(NULL, 1, &device, keep_reason, NULL, NULL);
    if (!context) exit(EXIT_FAILURE);
}

// The limits of a kernel's size, and host functions that are missing, show only now.
static bool is_excused(void) {
    return strstr(reason, "limit") || strstr(reason, "GiB") || strstr(reason, "host function");
}

static void generate_a_kernel(cl_program program) {
    cl_kernel kernels[MAX_KERNELS];
    cl_uint count;
    if (clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &count) || !count) return;
    cl_ulong size;
    cl_kernel chosen = kernels[random_below(count)];
    if (!clGetKernelWorkGroupInfo(chosen, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof size, &size, NULL))
        progress->generated++;
    else if (!is_excused())
        report(reason);
    while (count) clReleaseKernel(kernels[--count]);
}

static void try_mutant(uint64_t seed) {
    struct mutant mutant = make_mutant(seed);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&mutant.text, NULL, NULL);
    cl_int status = clBuildProgram(program, 0, NULL, mutant.options, NULL, NULL);
    progress->built += status == CL_SUCCESS;
    if (status == CL_SUCCESS && seed % options.generate == 0) generate_a_kernel(program);
    if (status && (status != CL_BUILD_PROGRAM_FAILURE || !strstr(reason, "error: ") || strstr(reason, "invalid IR")))
        report(reason);
    clReleaseProgram(program);
    free(mutant.text);
}

static size_t resident_bytes(void) {
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file)) die("statm");
    fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * getpagesize();
}

static _Noreturn void work(void) {
    open_device();
    progress->is_busy = true;
    for (; progress->done < options.count; progress->done++) {
        alarm(options.timeout);
        size_t before = resident_bytes();
        try_mutant(options.first + progress->done);
        if (resident_bytes() > before + MOST_GROWTH) report("its memory was not given back");
    }
    progress->is_busy = false;
    exit(EXIT_SUCCESS);
}

// ---- The supervisor ----

// A worker that dies of a mutant is replaced. One that dies of anything else would only die again.
static void supervise(void) {
    while (progress->done < options.count) {
        progress->is_busy = false;
        pid_t worker = fork();
        if (!worker) work();
        int status;
        if (worker < 0 || waitpid(worker, &status, 0) < 0) die("fork");
        if (!status) continue;
        int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        report(!cause ? "the process exited" : cause == SIGALRM ? "no result in time" : strsignal(cause));
        if (!progress->is_busy) return;
        progress->done++;
    }
}

// ---- The command line ----

static _Noreturn void refuse(const char *text) {
    fprintf(stderr, "fuzz_source: bad argument '%s'; see --help\n", text);
    exit(EXIT_USAGE);
}

static uint64_t read_number(const char *text) {
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*end || !number || number > INT32_MAX) refuse(text);
    return number;
}

static void read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"first", required_argument, .val = 'f'},
        {"count", required_argument, .val = 'n'},
        {"generate", required_argument, .val = 'g'},
        {"timeout", required_argument, .val = 't'},
        {"print", required_argument, .val = 'p'},
        {"help", no_argument, .val = 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        options.print |= option == 'p';
        switch (option) {
        case 'f':
        case 'p': options.first = read_number(optarg); break;
        case 'n': options.count = read_number(optarg); break;
        case 'g': options.generate = read_number(optarg); break;
        case 't': options.timeout = read_number(optarg); break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: exit(EXIT_USAGE);
        }
    }
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        groups[i] = (struct file){"the vocabulary", VOCABULARY[i]};
        find_tokens(&groups[i]);
    }
    if (!(files = calloc(argc, sizeof *files))) die("calloc");
    for (int i = optind; i < argc; i++) read_file(argv[i]);
    if (!file_count) refuse("");
    if (options.print) {
        struct mutant mutant = make_mutant(options.first);
        printf("%s\n// %s %s\n", mutant.text, mutant.file->name, mutant.options);
        free(mutant.text);
        return EXIT_SUCCESS;
    }
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) die("mmap");
    setvbuf(stdout, NULL, _IOLBF, 0);
    supervise();
    printf("%" PRIu64 " mutants, %" PRIu64 " built, %" PRIu64 " generated, %" PRIu64 " failures\n", progress->done,
           progress->built, progress->generated, progress->failures);
    return progress->failures || !progress->generated ? EXIT_FAILURE : EXIT_SUCCESS;
}
