#include "program/binary.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "compiler/saved.h"
#include "device/device.h"
#include "platform/platform.h"
#include "program/cache.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void destroy_binary(struct object *object) {
    struct binary *binary = (struct binary *)object;
    module_free(binary->module);
    products_free(&binary->products);
    tdestroy(binary->index, free);
    free(binary->bytes.data);
    pthread_mutex_destroy(&binary->lock);
    free(binary);
}

cl_int binary_create(cl_device_id device, struct module *module, struct binary **binary) {
    struct binary *created = calloc(1, sizeof *created);
    if (!created) {
        module_free(module);
        return OUT_OF_MEMORY();
    }
    object_init(&created->object, OBJECT_INTERNAL, destroy_binary);
    pthread_mutex_init(&created->lock, NULL);
    while (device->parent) device = device->parent;
    created->target = &device->target;
    created->module = module;
    created->key = target_hash(created->target);
    if (module) module_add_to_hash(module, &created->key);
    *binary = created;
    return CL_SUCCESS;
}

static cl_int load_foreign(cl_device_id device, struct blob given, struct binary **binary) {

    TRY(binary_create(device, NULL, binary));
    void *copy = malloc(given.size);
    if (!copy) return OUT_OF_MEMORY();
    (*binary)->bytes = (struct blob){memcpy(copy, given.data, given.size), given.size};
    return CL_SUCCESS;
}

cl_int binary_load(cl_device_id device, const void *bytes, size_t size, struct binary **binary) {
    struct blob given = {(void *)bytes, size};
    const struct driver *driver = driver_for_foreign(given);
    if (driver) return driver->check_foreign(&device->target, given) ?: load_foreign(device, given, binary);
    struct module *module;
    struct products products;
    TRY(binary_read(&device->target, bytes, size, &module, &products));
    cl_int status = binary_create(device, module, binary);
    // A dump needs the compiler to run.
    if (status != CL_SUCCESS || settings()->dump) {
        products_free(&products);
        return status;
    }
    (*binary)->products = products;
    (*binary)->given_count = products.count;
    return CL_SUCCESS;
}

cl_int binary_save(struct binary *binary, struct blob *bytes) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&binary->lock);
    if (!binary->bytes.data) status = binary_write(binary->target, binary->module, &binary->products, &binary->bytes);
    *bytes = binary->bytes;
    pthread_mutex_unlock(&binary->lock);
    return status;
}

bool binary_is_saved(struct binary *binary) {
    pthread_mutex_lock(&binary->lock);
    bool is_saved = binary->bytes.data;
    pthread_mutex_unlock(&binary->lock);
    return is_saved;
}

// ---- Products ----

struct index_entry {
    struct hash key;
    size_t position;
};

static int compare_keys(const void *a, const void *b) { return memcmp(a, b, sizeof(struct hash)); }

static bool index_product(struct binary *binary, size_t position) {
    struct index_entry *entry = malloc(sizeof *entry);
    if (!entry) return false;
    *entry = (struct index_entry){binary->products.items[position].key, position};
    struct index_entry **node = tsearch(entry, &binary->index, compare_keys);
    if (!node || *node != entry) free(entry);
    return node;
}

// With the lock held. The number of products if none has the key. Those that the index has no memory for are searched
// one by one.
static size_t position_of(struct binary *binary, const struct hash *key) {
    const struct products *products = &binary->products;
    while (binary->indexed_count < products->count && index_product(binary, binary->indexed_count))
        binary->indexed_count++;
    struct index_entry **node = tfind(key, &binary->index, compare_keys);
    size_t position = node ? (*node)->position : binary->indexed_count;
    while (position < products->count && !hash_equal(&products->items[position].key, key)) position++;
    return position;
}

static bool find_in_memory(struct binary *binary, const struct hash *key, struct blob *record) {
    pthread_mutex_lock(&binary->lock);
    size_t position = position_of(binary, key);
    bool is_found = position < binary->products.count;
    if (is_found) *record = binary->products.items[position].record;
    pthread_mutex_unlock(&binary->lock);
    return is_found;
}

static void keep_in_memory(struct binary *binary, struct product product) {
    pthread_mutex_lock(&binary->lock);
    if (position_of(binary, &product.key) < binary->products.count)
        free(product.record.data);
    else
        products_add(&binary->products, product);
    pthread_mutex_unlock(&binary->lock);
}

bool binary_find(struct binary *binary, struct hash key, struct blob *record) {
    if (find_in_memory(binary, &key, record)) return true;
    if (!cache_read(key, record)) return false;
    keep_in_memory(binary, (struct product){key, *record});
    return find_in_memory(binary, &key, record);
}

bool binary_came_with(struct binary *binary, struct hash key) {
    pthread_mutex_lock(&binary->lock);
    bool is_given = position_of(binary, &key) < binary->given_count;
    pthread_mutex_unlock(&binary->lock);
    return is_given;
}

void binary_keep(struct binary *binary, struct hash key, struct text *record) {
    if (record->truncated) {
        text_free(record);
        return;
    }
    cache_write(key, record->data, record->length);
    keep_in_memory(binary, (struct product){key, {record->data, record->length}});
}

void record_put_log(struct text *record, const struct text *log, size_t start) {
    record_put_blob(record, text_string(log) + start, log->length - start);
    record->truncated |= log->truncated;
}

// ---- Modules ----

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
