#include "program/compile.h"

#include "base/clock.h"
#include "base/log.h"
#include "compiler/saved.h"
#include "program/binary.h"
#include "program/cache.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static void add_source(struct hash *key, const struct source *source) {
    hash_add(key, source->text, source->length);
    for (size_t i = 0; i < source->header_count; i++) {
        const struct header *header = &source->headers[i];
        hash_add_string(key, header->name);
        hash_add_string(key, header->source);
        // A relative #include may lead to it, with no file being tried.
        if (header->name[0] == '/') hash_add_string(key, getcwd((char[PATH_MAX]){0}, PATH_MAX));
    }
}

static void add_spirv(struct hash *key, const struct spirv *spirv) {
    hash_add(key, spirv->words, spirv->word_count * sizeof *spirv->words);
    for (size_t i = 0; i < spirv->constant_count; i++) {
        uint64_t setting[] = {spirv->constants[i].is_set, spirv->constants[i].value};
        hash_add(key, setting, sizeof setting);
    }
}

// Which files a source includes is known only afterwards, so those are in the record.
static struct hash key_of(const struct target *target, const struct compilation *compilation) {
    struct hash key = target_hash(target);
    hash_add_string(&key, compilation->source ? "source" : "SPIR-V");
    hash_add_number(&key, compilation->kind);
    hash_add_string(&key, compilation->options);
    if (compilation->source)
        add_source(&key, compilation->source);
    else
        add_spirv(&key, compilation->spirv);
    return key;
}

static struct module *fetch(const struct target *target, struct hash key, struct text *log) {
    struct blob record;
    if (!cache_read(key, &record)) return NULL;
    struct reader reader = reader_of(record);
    struct blob messages = record_view_blob(&reader);
    struct module *module = module_restore(target, &reader);
    if (module) record_put(log, messages.data, messages.size);
    free(record.data);
    return module;
}

static void store(struct hash key, const struct module *module, const struct text *log, size_t log_start) {
    struct text record = {0};
    record_put_log(&record, log, log_start);
    if (module_save(module, &record) && !record.truncated) cache_write(key, record.data, record.length);
    text_free(&record);
}

static cl_int compile(const struct target *target, const struct compilation *compilation, struct text *log,
                      struct module **module) {
    uint64_t start = clock_now();
    if (compilation->source)
        TRY(module_compile(target, compilation->source, compilation->options, compilation->kind, log, module));
    else
        TRY(module_translate(target, compilation->spirv, compilation->options, compilation->kind, log, module));
    log_message(LOG_INFO, "compiled a program in %lu ms", (clock_now() - start) / MILLISECOND);
    return CL_SUCCESS;
}

cl_int compile_module(const struct target *target, const struct compilation *compilation, struct text *log,
                      struct module **module) {
    if (!cache_is_on()) return compile(target, compilation, log, module);
    struct hash key = key_of(target, compilation);
    if ((*module = fetch(target, key, log))) {
        log_message(LOG_INFO, "found a program in the cache");
        return CL_SUCCESS;
    }
    size_t log_start = log->length;
    TRY(compile(target, compilation, log, module));
    store(key, *module, log, log_start);
    return CL_SUCCESS;
}
