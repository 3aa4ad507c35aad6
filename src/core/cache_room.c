// The ledger has a byte for each block that has been written. Appending to it needs no lock, and tells the writer the
// total. Only a writer that passes the limit lists the folder: it removes the least recently used entries until a
// quarter is free, and corrects the ledger.
#include "core/cache_room.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/settings.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK (4 * KIB)

static size_t most_blocks(void) { return settings()->cache_size / BLOCK; }

// Writing past the process's limit on the size of a file would end it with a signal.
bool entry_may_be_written(size_t size) {
    struct rlimit limit;
    return size <= settings()->cache_size / 2 && !getrlimit(RLIMIT_FSIZE, &limit) &&
           limit.rlim_cur >= max_size(size, 2 * most_blocks());
}

int ledger_open(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ledger" ENTRY_SUFFIX, folder);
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
    return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           !strncmp(name + HASH_DIGITS, ENTRY_SUFFIX, strlen(ENTRY_SUFFIX));
}

// Appends a `struct listed` for each entry.
static void list_entries(DIR *listing, int folder, struct text *list) {
    for (struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (!is_entry(file->d_name) || fstatat(folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW)) continue;
        struct listed entry = {(double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
                               divide_up(status.st_size, BLOCK)};
        if (memccpy(entry.name, file->d_name, '\0', sizeof entry.name))
            text_append(list, (const char *)&entry, sizeof entry);
    }
}

static int newest_first(const void *a, const void *b) {
    double first = ((const struct listed *)a)->used, second = ((const struct listed *)b)->used;
    return (first < second) - (first > second);
}

// Returns the blocks that stay.
static size_t keep_newest(DIR *listing, int folder, size_t room) {
    struct text list = {0};
    list_entries(listing, folder, &list);
    struct listed *entries = (struct listed *)list.data;
    size_t count = list.length / sizeof *entries, kept = 0, i = 0;
    if (count) qsort(entries, count, sizeof *entries, newest_first);
    for (; i < count && kept + entries[i].blocks <= room; i++) kept += entries[i].blocks;
    for (; i < count; i++) unlinkat(folder, entries[i].name, 0);
    text_free(&list);
    return kept;
}

static bool evict(int ledger, const char *path, size_t coming) {
    size_t before = counted_blocks(ledger), room = most_blocks() / 4 * 3;
    if (before <= most_blocks()) return true; // another process has just done it
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return false;
    }
    size_t kept = keep_newest(listing, folder, room - min_size(room, coming));
    closedir(listing);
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
