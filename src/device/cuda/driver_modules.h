// The part of cuda/driver.h for loading code.
#pragma once

typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUlinkState_st *CUlinkState;

enum {
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
};

enum { CU_JIT_ERROR_LOG_BUFFER = 5, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6 };
enum { CU_JIT_INPUT_PTX = 1 };
enum { CUDA_ERROR_INVALID_VALUE = 1, CUDA_ERROR_NO_BINARY_FOR_GPU = 209, CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222 };

// An older driver lacks the functions from cuModuleGetFunctionCount on.
enum { FIRST_CUDA_WITH_KERNEL_LISTS = 12040 };

// clang-format off
#define CUDA_MODULE_FUNCTIONS(F) \
    F(cuLinkCreate, _v2, unsigned count, int *options, void **values, CUlinkState *link) \
    F(cuLinkAddData, _v2, CUlinkState link, int type, void *data, size_t size, const char *name, unsigned count, \
      int *options, void **values) \
    F(cuLinkComplete, , CUlinkState link, void **cubin, size_t *size) \
    F(cuLinkDestroy, , CUlinkState link) \
    F(cuModuleLoadDataEx, , CUmodule *module, const void *image, unsigned count, int *options, void **values) \
    F(cuModuleUnload, , CUmodule module) \
    F(cuModuleGetFunction, , CUfunction *function, CUmodule module, const char *name) \
    F(cuFuncGetAttribute, , int *value, int attribute, CUfunction function) \
    F(cuFuncSetAttribute, , CUfunction function, int attribute, int value) \
    F(cuModuleGetFunctionCount, , unsigned *count, CUmodule module) \
    F(cuModuleEnumerateFunctions, , CUfunction *functions, unsigned count, CUmodule module) \
    F(cuFuncLoad, , CUfunction function) \
    F(cuFuncGetName, , const char **name, CUfunction function) \
    F(cuFuncGetParamInfo, , CUfunction function, size_t index, size_t *offset, size_t *size)
// clang-format on
