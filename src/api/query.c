#include "api/query.h"

#include <string.h>

cl_int reserve_answer(const struct query *query, size_t size) {
    REQUIRE(!query->value || query->capacity >= size, CL_INVALID_VALUE,
            "the answer to query %#x takes %zu bytes, and there is room for %zu", query->name, size, query->capacity);
    if (query->size) *query->size = size;
    return CL_SUCCESS;
}

cl_int answer(const struct query *query, const void *data, size_t size) {
    TRY(reserve_answer(query, size));
    if (query->value && size) memcpy(query->value, data, size);
    return CL_SUCCESS;
}

cl_int answer_uint(const struct query *query, cl_uint value) { return answer(query, &value, sizeof value); }
cl_int answer_ulong(const struct query *query, cl_ulong value) { return answer(query, &value, sizeof value); }
cl_int answer_size(const struct query *query, size_t value) { return answer(query, &value, sizeof value); }
cl_int answer_pointer(const struct query *query, const void *value) { return answer(query, &value, sizeof value); }
cl_int answer_nothing(const struct query *query) { return reserve_answer(query, 0); }

cl_int answer_string(const struct query *query, const char *value) {
    if (!value) value = "";
    return answer(query, value, strlen(value) + 1);
}

cl_int answer_text(const struct query *query, struct text *text) {
    cl_int status = text->truncated ? OUT_OF_MEMORY() : answer_string(query, text->data);
    text_free(text);
    return status;
}

cl_int answer_reference_count(const struct query *query, const struct object *object) {
    return answer_uint(query, atomic_load(&object->handles));
}

cl_int unknown_query(const struct query *query) { return FAIL(CL_INVALID_VALUE, "unknown query %#x", query->name); }
