// Loads the output of CUDA's compilers as one module, and describes its kernels from what the driver says of them.
#include "device/cuda/kernel.h"

#include "compiler/cuda_image.h"
#include "device/foreign.h"

#include <stdlib.h>
#include <string.h>

struct gpu_code {
    struct foreign_code base;
    struct gpu *gpu;
    CUmodule module;
    struct kernel_description *descriptions;
    struct gpu_kernel *kernels;
};

// ---- The module ----

// Takes the reason that has been set.
static cl_int refuse(struct text *log, const char *details) {
    text_printf(log, "error: %s\n%s%s", failure_reason(), details, *details ? "\n" : "");
    return FAIL(CL_BUILD_PROGRAM_FAILURE, "%s%s%s", failure_reason(), *details ? ": " : "", details);
}

static void explain(cl_device_id device, CUresult result) {
    unsigned capability = device->target.compute_capability, version = device->target.cuda_version;
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        set_reason("the PTX is newer than the NVIDIA driver, which is that of CUDA %u.%u", version / 1000,
                   version % 1000 / 10);
    else if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        set_reason("the image has no code for %s, which is sm_%u", device->info.name, capability);
    else
        set_reason("CUDA cannot load the code for sm_%u: %s", capability, failure_reason());
}

static cl_int load_module(cl_device_id device, struct blob image, struct text *log, CUmodule *module) {
    char *loadable, errors[ASSEMBLER_ERRORS_SIZE];
    if (cuda_image_suits(&device->target, image) != CL_SUCCESS) return refuse(log, "");
    TRY(cuda_image_prepare(image, &loadable));
    CUmodule loaded;
    CUresult result = module_load(loadable, errors, &loaded);
    free(loadable);
    cl_int status = driver_check(result, "cuModuleLoadDataEx");
    if (status == CL_SUCCESS) *module = loaded;
    if (status == CL_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY || driver_status() != CL_SUCCESS) return status;
    explain(device, result);
    return refuse(log, errors);
}

// ---- Its kernels ----

// CUDA has no query for their number, but refuses an index beyond the last.
static cl_int count_parameters(CUfunction function, uint32_t *count) {
    for (*count = 0;; ++*count) {
        size_t offset, size;
        CUresult result = cuda.cuFuncGetParamInfo(function, *count, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE) return CL_SUCCESS;
        TRY(driver_check(result, "cuFuncGetParamInfo"));
    }
}

// A launch hands CUDA each parameter's address, so the block need not have CUDA's layout.
static void add_argument(struct kernel_description *kernel, enum argument_kind kind, size_t size) {
    struct argument_description *argument = (struct argument_description *)&kernel->arguments[kernel->argument_count++];
    *argument = (struct argument_description){kind,
                                              kernel->block_size,
                                              size,
                                              .may_write = kind != ARGUMENT_VALUE,
                                              .may_be_value = kind == ARGUMENT_GLOBAL,
                                              .name = "",
                                              .type_name = ""};
    kernel->block_size += round_up(size, sizeof(uint64_t));
}

static cl_int describe_arguments(CUfunction function, struct kernel_description *kernel) {
    uint32_t count;
    TRY(count_parameters(function, &count));
    if (!(kernel->arguments = calloc(count + 1, sizeof *kernel->arguments))) return OUT_OF_MEMORY();
    for (uint32_t i = 0; i < count; i++) {
        size_t offset, size;
        TRY(CUDA(cuFuncGetParamInfo, function, i, &offset, &size));
        add_argument(kernel, size == sizeof(CUdeviceptr) ? ARGUMENT_GLOBAL : ARGUMENT_VALUE, size);
    }
    add_argument(kernel, ARGUMENT_LOCAL, sizeof(uint64_t));
    return CL_SUCCESS;
}

// The name is copied, since a reset destroys the module.
static cl_int describe(struct gpu *gpu, struct gpu_kernel *kernel, struct kernel_description *description) {
    *description = (struct kernel_description){.attributes = "",
                                               .needs_uniform_groups = true,
                                               .finds_pointers = true,
                                               .has_hidden_effects = true,
                                               .is_foreign = true};
    TRY(CUDA(cuFuncLoad, kernel->function));
    const char *name;
    TRY(CUDA(cuFuncGetName, &name, kernel->function));
    if (!(description->name = strdup(name))) return OUT_OF_MEMORY();
    TRY(kernel_configure(gpu, kernel, &description->local_memory));
    description->max_group_size = kernel->base.max_group_size;
    return describe_arguments(kernel->function, description);
}

static cl_int find_functions(struct gpu_code *code, unsigned count) {
    CUfunction *functions = calloc(count, sizeof(CUfunction));
    if (!functions) return OUT_OF_MEMORY();
    cl_int status = CUDA(cuModuleEnumerateFunctions, functions, count, code->module);
    for (unsigned i = 0; i < count; i++) code->kernels[i].function = functions[i];
    free(functions);
    return status;
}

static cl_int describe_kernels(struct gpu *gpu, struct gpu_code *code) {
    unsigned count;
    TRY(CUDA(cuModuleGetFunctionCount, &count, code->module));
    if (!count) return CL_SUCCESS;
    code->descriptions = calloc(count, sizeof *code->descriptions);
    code->kernels = calloc(count, sizeof *code->kernels);
    code->base.kernels = calloc(count, sizeof(struct loaded_kernel *));
    if (!code->descriptions || !code->kernels || !code->base.kernels) return OUT_OF_MEMORY();
    code->base.executable = (struct executable){code->descriptions, count};
    TRY(find_functions(code, count));
    for (unsigned i = 0; i < count; i++) {
        code->base.kernels[i] = &code->kernels[i].base;
        TRY(describe(gpu, &code->kernels[i], &code->descriptions[i]));
    }
    return CL_SUCCESS;
}

// ---- The device's operations ----

static cl_int load(struct gpu *gpu, struct blob image, struct text *log, struct gpu_code *code) {
    if (gpu->device->target.cuda_version < FIRST_CUDA_WITH_KERNEL_LISTS) {
        set_reason("CUDA's code needs the NVIDIA driver of CUDA 12.4 or later, which can list a module's kernels");
        return refuse(log, "");
    }
    TRY(gpu_enter(gpu));
    cl_int status = load_module(gpu->device, image, log, &code->module);
    if (status == CL_SUCCESS) status = describe_kernels(gpu, code);
    gpu_leave();
    return status;
}

cl_int gpu_load_foreign(cl_device_id device, struct blob image, struct text *log, struct foreign_code **code) {
    struct gpu_code *made = calloc(1, sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    made->gpu = gpu_of(device);
    cl_int status = load(made->gpu, image, log, made);
    if (status == CL_SUCCESS)
        *code = &made->base;
    else
        gpu_unload_foreign(device, &made->base);
    return status;
}

void gpu_unload_foreign(cl_device_id device, struct foreign_code *code) {
    (void)device;
    struct gpu_code *whole = (struct gpu_code *)code;
    if (whole->module && gpu_reenter(whole->gpu)) {
        cuda.cuModuleUnload(whole->module);
        gpu_leave();
    }
    for (size_t i = 0; i < code->executable.kernel_count; i++) {
        free((void *)whole->descriptions[i].name);
        free((void *)whole->descriptions[i].arguments);
    }
    free(whole->descriptions);
    free(whole->kernels);
    free(code->kernels);
    free(whole);
}
