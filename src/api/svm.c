#include "api/call.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
#define lacks(code, feature) FAIL(code, "no device supports " #feature)
#define refuse(handle, kind, feature) lacks(CL_INVALID_OPERATION, feature)

// ---- Shared virtual memory ----

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    API_CALL(context, refuse(context, OBJECT_CONTEXT, SVM));
    return NULL;
}

// There is nothing to free, since nothing can be allocated.
void clSVMFree(cl_context context, void *svm_pointer) {}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint num_svm_pointers, void *svm_pointers[],
                        void (*pfn_free_func)(cl_command_queue queue, cl_uint num_svm_pointers, void *svm_pointers[],
                                              void *data),
                        void *data, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *dst_ptr, const void *src_ptr, size_t size,
                          cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *svm_ptr, const void *pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *svm_ptr, size_t size,
                       cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *svm_ptr, cl_uint wait_count, const cl_event *waits,
                         cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint num_svm_pointers, const void **svm_pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *waits, cl_event *event) {
    return API_CALL(queue, refuse(queue, OBJECT_QUEUE, SVM));
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SVM));
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t capacity, const void *value) {
    return API_CALL(kernel, refuse(kernel, OBJECT_KERNEL, SVM));
}
