#include "mpi/cuda.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#ifdef MPIX_GPU_SUPPORT_CUDA
bool mpi_takes_device_pointers(void) {
    int is_supported = false;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported) == MPI_SUCCESS && is_supported;
}
#else
// Before version 5, Open MPI's query tells only how it was built. The state is in its parameter opal_cuda_support.
static bool has_cuda_turned_off(void) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    const bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    return !is_on || !*is_on;
#else
    return false;
#endif
}

bool mpi_takes_device_pointers(void) {
    // An extension, which Open MPI may be built without.
    int (*query)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() && !has_cuda_turned_off();
}
#endif

bool has_device_pointers(cl_device_id device) {
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *names = malloc(size);
    bool has_them = names && clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, names, NULL) == CL_SUCCESS &&
                    strstr(names, "cl_weft_cuda_sharing");
    free(names);
    return has_them;
}

static int (*get_attributes)(unsigned count, int *attributes, void **values, void *address);
static int (*push_context)(void *context);
static int (*pop_context)(void **context);

// A device with device pointers has loaded the library already.
static void find_functions(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    get_attributes = dlsym(library, "cuPointerGetAttributes");
    push_context = dlsym(library, "cuCtxPushCurrent_v2");
    pop_context = dlsym(library, "cuCtxPopCurrent_v2");
}

void enter_context_of(weft_mpi communicator, void *address) {
    enum { CU_POINTER_ATTRIBUTE_CONTEXT = 1 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    void *context = NULL;
    get_attributes(1, (int[]){CU_POINTER_ATTRIBUTE_CONTEXT}, (void *[]){&context}, address);
    if (!context || context == communicator->cuda_context) return;
    if (communicator->cuda_context) pop_context(&(void *){NULL});
    communicator->cuda_context = push_context(context) == 0 ? context : NULL;
}
