// What the tests of shared virtual memory share. The kernels have stand-ins in the CUDA double.
#pragma once

#include "support/runtime.h"

enum { COARSE = CL_MEM_READ_WRITE, FINE = CL_MEM_SVM_FINE_GRAIN_BUFFER };

static inline bool device_has_svm(cl_device_id which, cl_device_svm_capabilities wanted) {
    cl_device_svm_capabilities capabilities;
    assert_ok(clGetDeviceInfo(which, CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities, NULL));
    return (capabilities & wanted) == wanted;
}

// The test frees it.
static inline void *allocate_shared(cl_svm_mem_flags flags, size_t size) {
    void *memory = clSVMAlloc(context, flags, size, 0);
    assert_non_null(memory);
    return memory;
}

static inline void map_shared(cl_command_queue on, void *memory, size_t size) {
    assert_ok(clEnqueueSVMMap(on, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, memory, size, 0, NULL, NULL));
}

static inline void unmap_shared(cl_command_queue on, void *memory) {
    assert_ok(clEnqueueSVMUnmap(on, memory, 0, NULL, NULL));
    assert_ok(clFinish(on));
}

// Neither of these two waits.
static inline void fill_shared(cl_command_queue on, cl_uint *words, cl_uint word, size_t count) {
    assert_ok(clEnqueueSVMMemFill(on, words, &word, sizeof word, count * sizeof word, 0, NULL, NULL));
}

static inline void copy_shared(cl_command_queue on, cl_uint *to, const cl_uint *from, size_t count) {
    assert_ok(clEnqueueSVMMemcpy(on, CL_FALSE, to, from, count * sizeof *to, 0, NULL, NULL));
}

static inline void expect_words(const cl_uint *words, cl_uint word, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != word) fail_msg("word %zu is %u, not %u", i, words[i], word);
}

static inline void expect_shared(cl_command_queue on, cl_uint *words, cl_uint word, size_t count) {
    map_shared(on, words, count * sizeof word);
    expect_words(words, word, count);
    unmap_shared(on, words);
}

// The kernel `increment`, with its argument set.
static inline cl_kernel make_shared_increment(const cl_uint *words) {
    cl_kernel kernel = kernel_from(build_runtime_kernels(), "increment");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, words));
    return kernel;
}

// The same for the words that the argument's first pointer leads to.
static inline cl_kernel make_increment_through(cl_uint *const *table) {
    const char *source = "typedef struct { global uint *words; } Table;\n"
                         "kernel void increment_through(global const Table *table) {\n"
                         "    table->words[get_global_id(0)]++;\n"
                         "}\n";
    cl_kernel kernel = kernel_from(build_program(source, NULL), "increment_through");
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, table));
    return kernel;
}
