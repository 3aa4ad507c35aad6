#include "program/code.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/trace.h"
#include "compiler/saved.h"
#include "program/cache.h"

#include <stdlib.h>
#include <string.h>

// A program with more kernels than this is a library, of which an application uses few.
enum { MOST_PREPARED_KERNELS = 32 };
#define MOST_PREPARING_TIME (2000 * MILLISECOND)

static struct hash key_of(const struct code_source *source, size_t kernel, const char *what) {
    struct hash key = source->binary->key;
    hash_add_string(&key, what);
    uint64_t numbers[] = {kernel, source->executable->kernels[kernel].needs_uniform_groups};
    hash_add(&key, numbers, sizeof numbers);
    return key;
}

// ---- Code ----

struct wanted {
    struct code_source *source;
    size_t kernel;
    const struct launch_facts *facts;
    struct hash key;
};

static struct wanted want(struct code_source *source, size_t kernel, const struct launch_facts *facts) {
    struct wanted wanted = {source, kernel, facts, key_of(source, kernel, "code")};
    hash_add(&wanted.key, facts, sizeof *facts);
    return wanted;
}

static void tell(const struct wanted *wanted, const char *category, const char *verb, uint64_t start) {
    const char *name = wanted->source->executable->kernels[wanted->kernel].name;
    const uint32_t *size = wanted->facts->local_size;
    if (trace_enabled()) trace_call(category, name, start);
    log_message(LOG_INFO, "%s %s for %s, local size %ux%ux%u, in %lu ms", verb, name, wanted->source->device->info.name,
                size[0], size[1], size[2], (clock_now() - start) / MILLISECOND);
}

static void repeat_messages(struct blob messages, struct text *log) {
    record_put(log, messages.data, messages.size);
    const char *line = messages.data, *end = line + messages.size;
    for (const char *line_end; (line_end = memchr(line, '\n', end - line)); line = line_end + 1)
        log_message(LOG_INFO, "%.*s", (int)(line_end - line), line);
}

static bool find_stored(const struct wanted *wanted, struct blob *messages, struct kernel_code *code) {
    struct blob record;
    if (!binary_find(wanted->source->binary, wanted->key, &record)) return false;
    struct reader reader = reader_of(record);
    *messages = record_view_blob(&reader);
    return kernel_code_restore(&reader, code);
}

static cl_int load(const struct code_source *source, struct kernel_code code, struct text *log,
                   struct loaded_kernel **loaded) {
    code.imports = source->imports;
    return source->device->ops->load(source->device, &code, log, loaded);
}

static bool load_stored(const struct wanted *wanted, struct text *log, struct loaded_kernel **loaded) {
    uint64_t start = clock_now();
    struct blob messages;
    struct kernel_code code;
    if (!find_stored(wanted, &messages, &code)) return false;
    struct text complaints = {0};
    cl_int status = load(wanted->source, code, &complaints, loaded);
    text_free(&complaints);
    kernel_code_free(&code);
    if (status != CL_SUCCESS) return false;
    repeat_messages(messages, log);
    tell(wanted, "load", "loaded", start);
    return true;
}

static void keep(const struct wanted *wanted, const struct kernel_code *code, const struct text *log, size_t start) {
    struct text record = {0};
    record_put_log(&record, log, start);
    kernel_code_save(code, &record);
    binary_keep(wanted->source->binary, wanted->key, &record);
}

// It loads the code too, unless `loaded` is null.
static cl_int generate(const struct wanted *wanted, struct text *log, struct loaded_kernel **loaded) {
    uint64_t start = clock_now();
    size_t log_start = log->length;
    cl_device_id device = wanted->source->device;
    struct kernel_code code;
    TRY(executable_generate(wanted->source->executable, wanted->kernel, wanted->facts, log, &code));
    if (device->ops->assemble) device->ops->assemble(device, &code);
    cl_int status = loaded ? load(wanted->source, code, log, loaded) : CL_SUCCESS;
    if (status == CL_SUCCESS) keep(wanted, &code, log, log_start);
    kernel_code_free(&code);
    tell(wanted, "generate", "generated", start);
    return status;
}

cl_int code_load(struct code_source *source, size_t kernel, const struct launch_facts *facts, struct text *log,
                 struct loaded_kernel **loaded) {
    struct wanted wanted = want(source, kernel, facts);
    return load_stored(&wanted, log, loaded) ? CL_SUCCESS : generate(&wanted, log, loaded);
}

// It is kept because an application asks for its size, its text and its name in turn.
cl_int code_export(struct code_source *source, size_t kernel, struct kernel_code *code) {
    struct wanted wanted = {source, kernel, .key = key_of(source, kernel, "export")};
    if (find_stored(&wanted, &(struct blob){0}, code)) return CL_SUCCESS;
    struct text log = {0};
    cl_int status = executable_export(source->executable, kernel, &log, code);
    if (status == CL_SUCCESS) keep(&wanted, code, &log, 0);
    text_free(&log);
    REQUIRE(status == CL_SUCCESS, CL_OUT_OF_RESOURCES, "no code could be generated for the kernel: %s",
            failure_reason());
    return CL_SUCCESS;
}

struct launch_facts code_general_facts(const struct code_source *source, size_t kernel) {
    const uint32_t *required = source->executable->kernels[kernel].required_size;
    struct launch_facts facts = {.uniform_groups = required[0]};
    memcpy(facts.local_size, required, sizeof facts.local_size);
    return facts;
}

bool code_came_with_binary(struct code_source *source, size_t kernel, const struct launch_facts *facts) {
    return source->binary->given_count && binary_came_with(source->binary, want(source, kernel, facts).key);
}

// A kernel that cannot be generated says so when it is used.
static void prepare_general(struct code_source *source, size_t kernel) {
    struct launch_facts facts = code_general_facts(source, kernel);
    struct wanted wanted = want(source, kernel, &facts);
    if (binary_find(source->binary, wanted.key, &(struct blob){0})) return;
    struct text log = {0};
    generate(&wanted, &log, NULL);
    text_free(&log);
}

void code_prepare_binary(struct code_source *source) {
    const struct executable *executable = source->executable;
    if (executable->kernel_count > MOST_PREPARED_KERNELS || binary_is_saved(source->binary)) return;
    uint64_t deadline = clock_now() + MOST_PREPARING_TIME;
    for (size_t i = 0; i < executable->kernel_count + executable->has_constructor && clock_now() < deadline; i++)
        prepare_general(source, i);
    clear_reason();
}

// ---- Notes ----

// They record measurements, which differ between cards that run the same code.
static struct hash notes_key(const struct code_source *source, size_t kernel) {
    struct hash key = key_of(source, kernel, "notes");
    hash_add_string(&key, source->device->info.name);
    return key;
}

size_t code_read_notes(struct code_source *source, size_t kernel, void *notes, size_t capacity) {
    struct blob stored;
    if (!cache_read(notes_key(source, kernel), &stored)) return 0;
    size_t size = stored.size <= capacity ? stored.size : 0;
    memcpy(notes, stored.data, size);
    free(stored.data);
    return size;
}

void code_write_notes(struct code_source *source, size_t kernel, const void *notes, size_t size) {
    cache_write(notes_key(source, kernel), notes, size);
}
