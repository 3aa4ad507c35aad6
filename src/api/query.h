// The one writer of every clGet*Info answer.
#pragma once

#include "base/object.h"
#include "base/text.h"

// The last four arguments of such a call.
struct query {
    cl_uint name;
    size_t capacity;
    void *value;  // may be null
    size_t *size; // may be null
};

// Checks that an answer of this size fits, and reports the size. The caller writes it, unless `value` is null.
cl_int reserve_answer(const struct query *query, size_t size);

cl_int answer(const struct query *query, const void *data, size_t size);
cl_int answer_uint(const struct query *query, cl_uint value);   // also cl_int, cl_bool and enumerations
cl_int answer_ulong(const struct query *query, cl_ulong value); // also bit fields
cl_int answer_size(const struct query *query, size_t value);
cl_int answer_pointer(const struct query *query, const void *value);
cl_int answer_string(const struct query *query, const char *value); // null stands for ""
cl_int answer_text(const struct query *query, struct text *text);   // and frees it
cl_int answer_nothing(const struct query *query);                   // an empty array
cl_int answer_reference_count(const struct query *query, const struct object *object);
cl_int unknown_query(const struct query *query);
