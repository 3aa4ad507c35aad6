// Loads a cubin or PTX, and launches it.
#include "device/cuda/kernel.h"

#include <stdlib.h>
#include <string.h>

CUresult module_load(const void *image, char errors[ASSEMBLER_ERRORS_SIZE], CUmodule *module) {
    memset(errors, 0, ASSEMBLER_ERRORS_SIZE);
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as CUDA wants it
    void *values[] = {errors, (void *)(uintptr_t)(ASSEMBLER_ERRORS_SIZE - 1)};
    return cuda.cuModuleLoadDataEx(module, image, COUNT_OF(options), options, values);
}

static cl_int load_module(const struct kernel_code *code, struct text *log, CUmodule *module) {
    char errors[ASSEMBLER_ERRORS_SIZE];
    CUresult result = module_load(code->image.data, errors, module);
    if (result != CUDA_ERROR_INVALID_PTX) return driver_check(result, "cuModuleLoadDataEx");
    text_printf(log, "error: NVIDIA's assembler refused the PTX of kernel '%s':\n%s\n", code->entry, errors);
    return FAIL(CL_BUILD_PROGRAM_FAILURE, "NVIDIA's assembler refused the kernel: %s", errors);
}

// The limit holds for the whole context, which other libraries share, so it only ever rises.
static cl_int reserve_stack(struct gpu *gpu, size_t size) {
    size_t current;
    pthread_mutex_lock(&gpu->open_lock);
    cl_int status = CUDA(cuCtxGetLimit, &current, CU_LIMIT_STACK_SIZE);
    if (status == CL_SUCCESS && current < size) status = CUDA(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, size);
    pthread_mutex_unlock(&gpu->open_lock);
    return status;
}

cl_int kernel_configure(struct gpu *gpu, struct gpu_kernel *kernel, size_t *static_shared) {
    int threads, shared, frame;
    TRY(CUDA(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->function));
    TRY(CUDA(cuFuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function));
    TRY(CUDA(cuFuncGetAttribute, &frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel->function));
    kernel->base = (struct loaded_kernel){(size_t)threads, (size_t)frame};
    kernel->gpu = gpu;
    *static_shared = (size_t)shared;
    // Without this, a block gets no more than 48 KiB of shared memory.
    return CUDA(cuFuncSetAttribute, kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                (int)gpu->device->info.local_memory - shared);
}

static cl_int configure(struct gpu *gpu, const struct kernel_code *code, struct gpu_kernel *kernel) {
    TRY(CUDA(cuModuleGetFunction, &kernel->function, kernel->module, code->entry));
    TRY(kernel_configure(gpu, kernel, &(size_t){0}));
    kernel->base.local_prefix = code->local_prefix;
    kernel->base.cost = code->cost;
    kernel->may_start_early = code->may_start_early;
    return code->stack_size ? reserve_stack(gpu, code->stack_size + kernel->base.private_size) : CL_SUCCESS;
}

static cl_int load(struct gpu *gpu, const struct kernel_code *code, struct text *log, struct gpu_kernel *kernel) {
    TRY(gpu_enter(gpu));
    cl_int status = load_module(code, log, &kernel->module);
    if (status == CL_SUCCESS) {
        status = configure(gpu, code, kernel);
        if (status != CL_SUCCESS) cuda.cuModuleUnload(kernel->module);
    }
    gpu_leave();
    return status;
}

cl_int gpu_load(cl_device_id device, const struct kernel_code *code, struct text *log, struct loaded_kernel **kernel) {
    struct gpu_kernel *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    cl_int status = load(gpu_of(device), code, log, made);
    if (status == CL_SUCCESS)
        *kernel = &made->base;
    else
        free(made);
    return status;
}

void gpu_unload(cl_device_id device, struct loaded_kernel *kernel) {
    (void)device;
    if (gpu_reenter(((struct gpu_kernel *)kernel)->gpu)) {
        cuda.cuModuleUnload(((struct gpu_kernel *)kernel)->module);
        gpu_leave();
    }
    free(kernel);
}

// Moves on to the next grid of a piece that exceeds CUDA's limits. Returns false after the last.
static bool next_grid(struct launch_info *info, const size_t max_groups[3]) {
    for (int d = 0; d < 3; d++) {
        info->group_offset[d] += max_groups[d];
        if (info->group_offset[d] < info->group_count[d]) return true;
        info->group_offset[d] = 0;
    }
    return false;
}

static cl_int visit_piece(const struct gpu *gpu, const struct launch *launch, uint64_t report, grid_visitor *visit,
                          void *data) {
    const struct kernel_description *description = launch->description;
    const struct gpu_kernel *kernel = (const struct gpu_kernel *)launch->kernel;
    if (kernel->gpu != gpu) return refuse_after_reset(gpu->device);
    const size_t *max_groups = gpu->device->info.max_groups;
    struct launch_info info = launch->info;
    info.report = report;

    // CUDA reads only those that the kernel has, which for a foreign one leaves out the last two.
    void *parameters[description->argument_count + 1];
    for (uint32_t i = 0; i < description->argument_count; i++)
        parameters[i] = launch->arguments + description->arguments[i].offset;
    parameters[description->argument_count] = &info;
    unsigned shared = (unsigned)(kernel->base.local_prefix + launch->dynamic_local);
    struct grid grid = {{kernel->function, .shared = shared, .parameters = parameters}, kernel->may_start_early};
    do {
        for (int d = 0; d < 3; d++) {
            grid.kernel.grid[d] = (unsigned)min_size(info.group_count[d] - info.group_offset[d], max_groups[d]);
            grid.kernel.block[d] = info.local_size[d];
        }
        TRY(visit(&grid, data));
    } while (next_grid(&info, max_groups));
    return CL_SUCCESS;
}

cl_int visit_grids(const struct gpu *gpu, const struct launch *launch, grid_visitor *visit, void *data) {
    for (const struct launch *piece = launch; piece; piece = piece->next)
        TRY(visit_piece(gpu, piece, launch->info.report, visit, data));
    return CL_SUCCESS;
}

static cl_int launch_grid(const struct grid *grid, void *stream) {
    const CUDA_KERNEL_NODE_PARAMS *kernel = &grid->kernel;
    if (!grid->may_start_early)
        return CUDA(cuLaunchKernel, kernel->function, kernel->grid[0], kernel->grid[1], kernel->grid[2],
                    kernel->block[0], kernel->block[1], kernel->block[2], kernel->shared, stream, kernel->parameters,
                    NULL);
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {true}};
    CUlaunchConfig config = {.shared = kernel->shared, .stream = stream, .attributes = &early, .attribute_count = 1};
    memcpy(config.grid, kernel->grid, sizeof config.grid);
    memcpy(config.block, kernel->block, sizeof config.block);
    return CUDA(cuLaunchKernelEx, &config, kernel->function, kernel->parameters, NULL);
}

cl_int issue_launch(const struct gpu *gpu, const struct launch *launch, CUstream stream) {
    return visit_grids(gpu, launch, launch_grid, stream);
}
