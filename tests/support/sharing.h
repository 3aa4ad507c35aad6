// What the tests of memory shared with CUDA share: the extensions' functions, and CUDA's own, real or the double's.
#pragma once

#include "support/svm.h"

#include <dlfcn.h>
#include <string.h>
#include <weft/cuda_sharing.h>

static inline void *extension_address(const char *name) {
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    assert_non_null(address);
    return address;
}

#define EXTENSION(name) ((name##_fn)extension_address(#name))

static inline void expect_buffer(cl_command_queue on, cl_mem buffer, cl_uint word, size_t count) {
    cl_uint *words = test_malloc(count * sizeof word);
    assert_ok(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, count * sizeof word, words, 0, NULL, NULL));
    expect_words(words, word, count);
    test_free(words);
}

// It blocks.
static inline cl_uint *map_words(cl_mem buffer, cl_map_flags flags, size_t first, size_t count) {
    cl_int error;
    cl_uint *words = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, first * sizeof *words, count * sizeof *words, 0,
                                        NULL, NULL, &error);
    assert_ok(error);
    return words;
}

static inline void unmap_words(cl_mem buffer, cl_uint *words) {
    assert_ok(clEnqueueUnmapMemObject(queue, buffer, words, 0, NULL, NULL));
}

// ---- CUDA ----

static void *const LEGACY_STREAM = (void *)1, *const PER_THREAD_STREAM = (void *)2;

static inline void *cuda_address(const char *name) {
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    assert_non_null(address);
    return address;
}

// Every parameter of the functions that the tests use is passed in a register of 64 bits.
typedef int cuda_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
#define CALL_CUDA(name, a, b, c, d, e, ...)                                                                            \
    assert_ok(((cuda_function *)cuda_address(name))((uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d),    \
                                                    (uintptr_t)(e)))
#define CUDA(name, ...) CALL_CUDA(#name, __VA_ARGS__, 0, 0, 0, 0, 0)

// Makes a card's primary context current, in place of the last that this did.
static inline void use_card(int ordinal) {
    static void *current;
    if (current) CUDA(cuCtxPopCurrent_v2, &current);
    CUDA(cuDevicePrimaryCtxRetain, &current, ordinal);
    CUDA(cuCtxPushCurrent_v2, current);
}

// The test frees it.
static inline cl_uint *cuda_words(size_t count) {
    cl_uint *words = NULL;
    CUDA(cuMemAlloc_v2, &words, count * sizeof *words);
    return words;
}

static inline void *make_stream(void) {
    enum { NON_BLOCKING = 1 };
    void *stream = NULL;
    CUDA(cuStreamCreate, &stream, NON_BLOCKING);
    return stream;
}

// These two wait.
static inline void cuda_fill(const cl_uint *words, cl_uint word, size_t count) {
    CUDA(cuMemsetD32Async, words, word, count, LEGACY_STREAM);
    CUDA(cuStreamSynchronize, LEGACY_STREAM);
}

static inline void expect_cuda_words(void *stream, const cl_uint *words, cl_uint word, size_t count) {
    cl_uint *copy = test_malloc(count * sizeof word);
    CUDA(cuMemcpyAsync, copy, words, count * sizeof word, stream);
    CUDA(cuStreamSynchronize, stream);
    expect_words(copy, word, count);
    test_free(copy);
}

// The test releases it.
static inline cl_mem import(void *pointer, size_t size) {
    cl_int error;
    cl_mem buffer = EXTENSION(clCreateBufferFromCUDAPointerWEFT)(context, 0, pointer, size, &error);
    if (error) fail_msg("%s", last_reason());
    return buffer;
}

static inline cl_int import_error(cl_mem_flags flags, void *pointer, size_t size) {
    cl_int error;
    assert_null(EXTENSION(clCreateBufferFromCUDAPointerWEFT)(context, flags, pointer, size, &error));
    return error;
}

static inline cl_int wait_for_stream(cl_command_queue on, void *stream) {
    return EXTENSION(clEnqueueWaitForCUDAStreamWEFT)(on, stream, 0, NULL, NULL);
}

static inline cl_int signal_stream(cl_command_queue on, void *stream) {
    return EXTENSION(clEnqueueSignalCUDAStreamWEFT)(on, stream, 0, NULL, NULL);
}
