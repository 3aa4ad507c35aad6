#include "compiler/front/inputs.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (256 * MIB)

static bool add_content(struct hash *hash, const char *path, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    struct blob content = {0};
    bool is_read = file_read(file, size, &content);
    close(file);
    hash_add(hash, content.data, content.size);
    free(content.data);
    return is_read;
}

// Returns false for what cannot be compared, such as a pipe, which it leaves unread.
static bool examine(const char *path, struct hash *found) {
    *found = (struct hash){0};
    struct stat status;
    if (stat(path, &status)) return errno == ENOENT || errno == ENOTDIR;
    hash_add_number(found, status.st_mode & S_IFMT);
    if (S_ISDIR(status.st_mode)) return true;
    return S_ISREG(status.st_mode) && (size_t)status.st_size <= LARGEST_FILE &&
           add_content(found, path, status.st_size);
}

void inputs_add(struct inputs *inputs, const char *path) {
    struct hash found;
    inputs->is_unrepeatable |= !examine(path, &found);
    record_put_string(&inputs->paths, path);
    record_put(&inputs->paths, &found, sizeof found);
}

bool inputs_still_hold(struct blob paths) {
    bool holds = true;
    for (struct reader reader = reader_of(paths); holds && reader.left;) {
        struct hash then, now;
        char *path = record_take_string(&reader);
        record_take(&reader, &then, sizeof then);
        holds = !reader.failed && examine(path, &now) && hash_equal(&then, &now);
        free(path);
    }
    return holds;
}
