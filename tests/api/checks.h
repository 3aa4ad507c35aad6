// Assertions that the tests of the API share.
#pragma once

#include "support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Evaluates to the answer of a query, which must have exactly the size of the type.
#define INFO(type, function, ...)                                                                                      \
    ({                                                                                                                 \
        type answer_;                                                                                                  \
        size_t size_ = 0;                                                                                              \
        assert_ok(function(__VA_ARGS__, sizeof answer_, &answer_, &size_));                                            \
        assert_int_equal(size_, sizeof answer_);                                                                       \
        answer_;                                                                                                       \
    })

// The answer of a query that yields a string; it lasts until the end of the full expression.
struct string_answer {
    char text[4096];
};
#define STRING_INFO(function, ...)                                                                                     \
    ({                                                                                                                 \
        struct string_answer answer_;                                                                                  \
        size_t size_ = 0;                                                                                              \
        assert_ok(function(__VA_ARGS__, sizeof answer_.text, answer_.text, &size_));                                   \
        assert_int_equal(size_, strlen(answer_.text) + 1);                                                             \
        answer_;                                                                                                       \
    }).text

// Evaluates to the object that a call creates, which must succeed.
#define CREATE(function, ...)                                                                                          \
    ({                                                                                                                 \
        cl_int status_ = 1;                                                                                            \
        __auto_type created_ = function(__VA_ARGS__, &status_);                                                        \
        assert_ok(status_);                                                                                            \
        assert_non_null(created_);                                                                                     \
        created_;                                                                                                      \
    })

// Evaluates to the code of a call that must create nothing.
#define FAIL_TO_CREATE(function, ...)                                                                                  \
    ({                                                                                                                 \
        cl_int status_ = 1;                                                                                            \
        assert_null(function(__VA_ARGS__, &status_));                                                                  \
        status_;                                                                                                       \
    })

// Callbacks may run on another thread, after the call that caused them has returned.
static inline void await_count(_Atomic int *count, int expected) {
    for (int milliseconds = 0; *count < expected && milliseconds < 20000; milliseconds++) usleep(1000);
    assert_int_equal(*count, expected);
}

// Bytes that differ from their neighbours and from those of other seeds.
static inline void scramble(unsigned char *bytes, size_t size, unsigned seed) {
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)((i + seed * 977) * 2654435761U >> 13);
}

static inline void assert_buffer_holds(cl_mem buffer, const void *expected, size_t size) {
    void *actual = test_malloc(size);
    read_buffer(buffer, actual, size);
    assert_memory_equal(actual, expected, size);
    test_free(actual);
}

static inline cl_mem make_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    return CREATE(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size});
}
