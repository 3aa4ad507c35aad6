#include "base/record.h"

#include <stdlib.h>
#include <string.h>

void record_put(struct text *record, const void *bytes, size_t size) {
    if (size) text_append(record, bytes, size);
}

void record_put_blob(struct text *record, const void *bytes, size_t size) {
    record_put(record, &size, sizeof size);
    record_put(record, bytes, size);
}

void record_put_string(struct text *record, const char *string) { record_put_blob(record, string, strlen(string)); }

static struct blob view(struct reader *reader, size_t size) {
    reader->failed |= size > reader->left;
    if (reader->failed) return (struct blob){0};
    struct blob bytes = {(void *)reader->next, size};
    reader->next += size;
    reader->left -= size;
    return bytes;
}

void record_take(struct reader *reader, void *bytes, size_t size) {
    struct blob field = view(reader, size);
    if (field.data)
        memcpy(bytes, field.data, size);
    else
        memset(bytes, 0, size);
}

struct blob record_view_blob(struct reader *reader) {
    size_t size;
    record_take(reader, &size, sizeof size);
    return view(reader, size);
}

struct blob record_take_blob(struct reader *reader) {
    struct blob field = record_view_blob(reader);
    char *copy = field.data ? malloc(field.size + 1) : NULL;
    reader->failed |= !copy;
    if (!copy) return (struct blob){0};
    *(char *)mempcpy(copy, field.data, field.size) = '\0';
    return (struct blob){copy, field.size};
}

char *record_take_string(struct reader *reader) { return record_take_blob(reader).data; }

void *record_make_room(struct reader *reader, size_t count, size_t size) {
    void *room = !reader->failed && count <= reader->left / size ? calloc(count + 1, size) : NULL;
    reader->failed |= !room;
    return room;
}
