// An object, a library or an executable, as the application can save it, with the code that has been made of it so far.
// Devices with one target share it. It is counted with `retain` and `release`, and any thread may call these.
#pragma once

#include "base/object.h"
#include "compiler/binary.h"
#include "compiler/spirv.h"

#include <pthread.h>

struct binary {
    struct object object;
    const struct target *target; // of a root device, which lasts for ever
    struct module *module;       // null for foreign code, which is only its `bytes`
    struct hash key;             // of the module and the target: where the keys of its products start
    size_t given_count;          // the first products came in the application's bytes
    pthread_mutex_t lock;        // of what follows
    struct products products;
    void *index; // of <search.h>: the positions of the first products, by their keys
    size_t indexed_count;
    struct blob bytes; // the saved form: empty until it is asked for
};

// Takes the module, even if it fails.
cl_int binary_create(cl_device_id device, struct module *module, struct binary **binary);
cl_int binary_load(cl_device_id device, const void *bytes, size_t size, struct binary **binary);

static inline enum module_kind binary_kind(const struct binary *binary) {
    return binary->module ? module_kind(binary->module) : MODULE_EXECUTABLE;
}

// The bytes belong to the binary and never change, since an application asks for their size and content separately.
cl_int binary_save(struct binary *binary, struct blob *bytes);
bool binary_is_saved(struct binary *binary);

// Looks in the binary and then in the disk cache. The record belongs to the binary.
bool binary_find(struct binary *binary, struct hash key, struct blob *record);
bool binary_came_with(struct binary *binary, struct hash key);

// Takes a record, and keeps it in both places unless it is truncated.
void binary_keep(struct binary *binary, struct hash key, struct text *record);

// A record opens with what making its product added to the log, from `start` on.
void record_put_log(struct text *record, const struct text *log, size_t start);

// ---- Modules ----

// Turns a source or SPIR-V into a module, unless the disk cache has the result.

struct compilation {
    const struct source *source; // or else
    const struct spirv *spirv;
    const char *options;
    enum module_kind kind;
};

// Fails as module_compile does.
cl_int compile_module(const struct target *target, const struct compilation *compilation, struct text *log,
                      struct module **module);
