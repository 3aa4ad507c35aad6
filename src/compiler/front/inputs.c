#include "compiler/front/inputs.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (256 * MIB)

static struct hash hash_of(const struct clang_finding *finding) {
    struct hash hash = {0};
    hash_add_number(&hash, finding->kind);
    if (finding->length) hash_add(&hash, finding->text, finding->length);
    return hash;
}

static bool examine_file(const char *path, struct hash *found) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    struct stat status;
    struct blob content = {0};
    bool is_read =
        !fstat(file, &status) && (size_t)status.st_size <= LARGEST_FILE && file_read(file, status.st_size, &content);
    close(file);
    if (is_read) *found = hash_of(&(struct clang_finding){FOUND_FILE, path, content.data, content.size});
    free(content.data);
    return is_read;
}

// Returns false for what cannot be compared, such as a pipe, which it leaves unread.
static bool examine(const char *path, struct hash *found) {
    struct stat status;
    bool exists = !stat(path, &status);
    if (exists && S_ISREG(status.st_mode)) return examine_file(path, found);
    if (exists ? !S_ISDIR(status.st_mode) : errno != ENOENT && errno != ENOTDIR) return false;
    *found = hash_of(&(struct clang_finding){exists ? FOUND_FOLDER : FOUND_NOTHING});
    return true;
}

void inputs_add(struct inputs *inputs, const struct clang_finding *finding) {
    inputs->is_unrepeatable |= finding->kind == FOUND_CHANGEABLE;
    if (inputs->is_unrepeatable) return;
    struct hash found = hash_of(finding);
    record_put_string(&inputs->paths, finding->path);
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
