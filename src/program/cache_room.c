// The ledger has a byte for each block that has been written. Appending to it needs no lock, and tells the writer the
// total. Only a writer that passes the limit lists the folder: it removes the least recently used entries until a
// quarter is free, and corrects the ledger.
#include "program/cache_room.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/settings.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK (4 * KIB)
#define LEDGER "ledger" ENTRY_SUFFIX

static size_t most_blocks(void) { return settings()->cache_size / BLOCK; }

// Writing past the process's limit on the size of a file would end it with a signal.
bool entry_may_be_written(size_t size) {
    struct rlimit limit;
    return size <= settings()->cache_size / 2 && !getrlimit(RLIMIT_FSIZE, &limit) &&
           limit.rlim_cur >= max_size(size, 2 * most_blocks());
}

int ledger_open(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" LEDGER, folder);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
}

static size_t counted_blocks(int ledger) {
    off_t end = lseek(ledger, 0, SEEK_END);
    return end < 0 ? 0 : (size_t)end;
}

struct listed {
    double used; // seconds
    size_t blocks;
    char name[HASH_DIGITS + 16];
};

static bool is_entry(const char *name) {
    if (strspn(name, "0123456789abcdef") != HASH_DIGITS) return false;
    const char *suffix = name + HASH_DIGITS;
    return !strcmp(suffix, ENTRY_SUFFIX) || !fnmatch(ENTRY_SUFFIX ".??????", suffix, 0);
}

struct listing {
    DIR *files;
    int folder; // which `files` owns
    struct listed *entries;
    size_t count;
};

static bool open_listing(const char *path, struct listing *listing) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    DIR *files = fdopendir(folder);
    if (!files) {
        close(folder);
        return false;
    }
    struct text list = {0};
    for (struct dirent *file; (file = readdir(files));) {
        struct stat status;
        if (!is_entry(file->d_name) || fstatat(folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW)) continue;
        struct listed entry = {(double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
                               divide_up(status.st_size, BLOCK)};
        if (S_ISREG(status.st_mode) && memccpy(entry.name, file->d_name, '\0', sizeof entry.name))
            text_append(&list, (const char *)&entry, sizeof entry);
    }
    *listing = (struct listing){files, folder, (struct listed *)list.data, list.length / sizeof(struct listed)};
    return true;
}

static void close_listing(struct listing *listing) {
    closedir(listing->files);
    free(listing->entries);
}

// Returns an errno or 0. Another process may have been first.
static int remove_file(const struct listing *listing, const char *name) {
    return unlinkat(listing->folder, name, 0) && errno != ENOENT ? errno : 0;
}

static int newest_first(const void *a, const void *b) {
    double first = ((const struct listed *)a)->used, second = ((const struct listed *)b)->used;
    return (first < second) - (first > second);
}

// Returns the blocks that stay.
static size_t keep_newest(struct listing *listing, size_t room) {
    struct listed *entries = listing->entries;
    size_t count = listing->count, kept = 0, i = 0;
    if (count) qsort(entries, count, sizeof *entries, newest_first);
    for (; i < count && kept + entries[i].blocks <= room; i++) kept += entries[i].blocks;
    for (; i < count; i++) remove_file(listing, entries[i].name);
    return kept;
}

static bool evict(int ledger, const char *path, size_t coming) {
    size_t before = counted_blocks(ledger), room = most_blocks() / 4 * 3;
    if (before <= most_blocks()) return true; // another process has just done it
    struct listing listing;
    if (!open_listing(path, &listing)) return false;
    size_t kept = keep_newest(&listing, room - min_size(room, coming));
    close_listing(&listing);
    size_t meanwhile = max_size(counted_blocks(ledger), before) - before;
    return !ftruncate(ledger, (off_t)(kept + coming + meanwhile));
}

static bool count_blocks(int ledger, size_t blocks) {
    void *bytes = calloc(blocks, 1);
    bool is_counted = bytes && file_write(ledger, bytes, blocks);
    free(bytes);
    return is_counted;
}

// Nobody waits for the lock, which only spares a second process the same work.
bool ledger_make_room(int ledger, const char *folder, size_t size) {
    size_t blocks = divide_up(size, BLOCK);
    if (counted_blocks(ledger) <= most_blocks() && !count_blocks(ledger, blocks)) return false;
    if (counted_blocks(ledger) <= most_blocks()) return true;
    if (flock(ledger, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) return count_blocks(ledger, blocks);
    bool has_room = evict(ledger, folder, blocks);
    flock(ledger, LOCK_UN); // closing would leave it to a child that was forked meanwhile
    return has_room;
}

bool folder_measure(const char *folder, size_t *entries, size_t *size) {
    struct listing listing;
    if (!open_listing(folder, &listing)) return false;
    *entries = listing.count;
    *size = 0;
    for (size_t i = 0; i < listing.count; i++) *size += listing.entries[i].blocks * BLOCK;
    close_listing(&listing);
    return true;
}

bool folder_clear(const char *folder) {
    struct listing listing;
    if (!open_listing(folder, &listing)) return false;
    int error = 0;
    for (size_t i = 0; i < listing.count; i++) error = remove_file(&listing, listing.entries[i].name) ?: error;
    if (!error) error = remove_file(&listing, LEDGER);
    close_listing(&listing);
    errno = error;
    return !error;
}
