// Each entry is a file that is named after its key, and that ends in a hash of the key and the content. It appears by
// rename, so a reader sees all of it or none, and the hash catches what a crash or a faulty disk leaves.
#include "program/cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/text.h"
#include "program/cache_room.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// ---- The folder ----

// Absolute, since the application may change its current folder. Empty while the cache is off.
static char folder[PATH_MAX - 2 * HASH_DIGITS];

static bool is_absolute(const char *path) { return path && path[0] == '/'; }

// A set-user-id program has none of these variables, and so no cache.
static void name_folder(struct text *path) {
    const char *named = settings()->cache, *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    char current[PATH_MAX];
    if (is_absolute(named))
        text_printf(path, "%s", named);
    else if (named && strcmp(named, "off") != 0 && getcwd(current, sizeof current))
        text_printf(path, "%s/%s", current, named);
    else if (!named && is_absolute(caches))
        text_printf(path, "%s/weft", caches);
    else if (!named && is_absolute(home))
        text_printf(path, "%s/.cache/weft", home);
}

// A dump needs the compiler to run.
static void choose_folder(void) {
    if (settings()->dump) return;
    struct text path = {0};
    name_folder(&path);
    if (!path.truncated && path.length < sizeof folder) memcpy(folder, text_string(&path), path.length);
    text_free(&path);
}

bool cache_is_on(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_folder);
    return folder[0];
}

static void make_folder(char *path) {
    if (!mkdir(path, S_IRWXU) || errno != ENOENT) return;
    char *slash = strrchr(path, '/');
    if (slash == path) return;
    *slash = '\0';
    make_folder(path);
    *slash = '/';
    mkdir(path, S_IRWXU);
}

// The folder is made by the first write, and again if someone has removed it.
static int open_ledger(void) {
    int ledger = ledger_open(folder);
    if (ledger >= 0 || errno != ENOENT) return ledger;
    char path[sizeof folder];
    make_folder(memcpy(path, folder, sizeof folder));
    return ledger_open(folder);
}

// ---- Entries ----

struct entry {
    struct hash key;
    char path[PATH_MAX];
};

// Under WEFT_LOG=info the compiler keeps source lines and makes remarks, so its results have entries of their own.
static struct entry entry_for(struct hash key) {
    struct entry entry = {key};
    hash_add_number(&entry.key, log_is_wanted(LOG_INFO));
    char digits[HASH_DIGITS + 1];
    hash_format(&entry.key, digits);
    snprintf(entry.path, sizeof entry.path, "%s/%s" ENTRY_SUFFIX, folder, digits);
    return entry;
}

static struct hash seal_of(const struct entry *entry, const void *content, size_t size) {
    struct hash seal = entry->key;
    hash_add(&seal, content, size);
    return seal;
}

// It holds code that will run, so nobody else may have written it.
static bool is_trusted(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool read_entry(const struct entry *entry, int file, struct blob *content) {
    struct stat status;
    if (fstat(file, &status) || !is_trusted(&status)) return false;
    size_t size = status.st_size;
    if (size < sizeof(struct hash) || size > settings()->cache_size || !file_read(file, size, content)) return false;
    content->size -= sizeof(struct hash);
    struct hash seal = seal_of(entry, content->data, content->size);
    if (!memcmp(&seal, (char *)content->data + content->size, sizeof seal)) return true;
    free(content->data);
    return false;
}

bool cache_read(struct hash key, struct blob *content) {
    if (!cache_is_on()) return false;
    struct entry entry = entry_for(key);
    int file = open(entry.path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return false;
    bool is_read = read_entry(&entry, file, content);
    if (is_read) futimens(file, NULL); // an entry's time is that of its last use
    close(file);
    return is_read;
}

static bool write_entry(const struct entry *entry, const void *content, size_t size) {
    char draft[sizeof entry->path];
    stpcpy(stpcpy(draft, entry->path), DRAFT_SUFFIX);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return false;
    struct hash seal = seal_of(entry, content, size);
    bool is_written = file_write(file, content, size) && file_write(file, &seal, sizeof seal);
    if (!close(file) && is_written && !rename(draft, entry->path)) return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

static void store(struct hash key, const void *content, size_t size) {
    struct entry entry = entry_for(key);
    int ledger = open_ledger();
    if (ledger < 0 || !ledger_make_room(ledger, folder, size + sizeof(struct hash)) ||
        !write_entry(&entry, content, size))
        log_message(LOG_INFO, "cannot write to the cache in %s: %s", folder, strerrordesc_np(errno));
    if (ledger >= 0) close(ledger);
}

static atomic_uint writers;
static atomic_bool is_closed;

void cache_write(struct hash key, const void *content, size_t size) {
    if (!cache_is_on() || !entry_may_be_written(size + sizeof(struct hash))) return;
    writers++;
    if (!is_closed) store(key, content, size);
    writers--;
}

// Other threads compile on while the process ends. A draft that one left would never be read, but would take room until
// it was evicted. A destructor runs after the application's exit handlers, whose builds are thus kept.
__attribute__((destructor)) static void close_cache(void) {
    is_closed = true;
    for (uint64_t start = clock_now(); writers && clock_now() - start < 50 * MILLISECOND;) usleep(100);
}

// ---- All of it ----

cl_int cache_survey(struct cache_survey *survey) {
    *survey = (struct cache_survey){cache_is_on() ? folder : NULL, .limit = settings()->cache_size};
    REQUIRE(!cache_is_on() || folder_measure(folder, &survey->entries, &survey->size) || errno == ENOENT,
            CL_OUT_OF_RESOURCES, "cannot list %s: %s", folder, strerrordesc_np(errno));
    return CL_SUCCESS;
}

cl_int cache_clear(void) {
    REQUIRE(!cache_is_on() || folder_clear(folder) || errno == ENOENT, CL_OUT_OF_RESOURCES, "cannot clear %s: %s",
            folder, strerrordesc_np(errno));
    return CL_SUCCESS;
}
