// Fields in a row, for the build of Weft that wrote them. A record is written to a text, which may become `truncated`.
#pragma once

#include "base/text.h"

void record_put(struct text *record, const void *bytes, size_t size);

// These two can be read without knowing their size.
void record_put_blob(struct text *record, const void *bytes, size_t size);
void record_put_string(struct text *record, const char *string);

// Once the record has proved too short or memory has run out, `failed` is set and every field reads as zero or null.
struct reader {
    const char *next;
    size_t left;
    bool failed;
};

static inline struct reader reader_of(struct blob record) { return (struct reader){record.data, record.size}; }

void record_take(struct reader *reader, void *bytes, size_t size);

// The result points into the record.
struct blob record_view_blob(struct reader *reader);

// The caller frees these, which a zero byte follows.
struct blob record_take_blob(struct reader *reader);
char *record_take_string(struct reader *reader);

// Zeroed memory, for the caller to free, for `count` items that take at least their size of what is left.
void *record_make_room(struct reader *reader, size_t count, size_t size);
