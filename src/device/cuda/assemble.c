// Turns PTX into a cubin that can be stored. Only CUDA's linker hands one out.
#include "device/cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

// The linker assembles relocatable code. That is as good as any other except at calls, which then keep to the full
// calling convention and cost registers. So a kernel stays PTX if it has a function, or an instruction for which the
// assembler calls a routine of its own.
static const char *const SIGNS_OF_CALLS[] = {
    ".func",   "div.r",   "sqrt.r",  "rcp.r",   "rsqrt.approx.f64", "div.s64", "div.u64",
    "rem.s64", "rem.u64", "div.s16", "div.u16", "rem.s16",          "rem.u16",
};

// From compute capability 7.0 until 9.0, it also calls routines to bring the threads of a warp together.
static const char *const SIGNS_OF_WARP_CALLS[] = {".sync.", "bar.warp", "barrier."};

static bool has_any(const char *ptx, const char *const *signs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strstr(ptx, signs[i])) return true;
    return false;
}

static bool makes_calls(const char *ptx, unsigned capability) {
    return has_any(ptx, SIGNS_OF_CALLS, COUNT_OF(SIGNS_OF_CALLS)) ||
           (capability >= 70 && capability < 90 && has_any(ptx, SIGNS_OF_WARP_CALLS, COUNT_OF(SIGNS_OF_WARP_CALLS)));
}

static void replace_image(CUlinkState link, struct kernel_code *code) {
    struct blob *image = &code->image, cubin;
    if (cuda.cuLinkAddData(link, CU_JIT_INPUT_PTX, image->data, image->size, code->entry, 0, NULL, NULL)) return;
    if (cuda.cuLinkComplete(link, &cubin.data, &cubin.size)) return;
    void *copy = malloc(cubin.size);
    if (!copy) return;
    free(image->data);
    *image = (struct blob){memcpy(copy, cubin.data, cubin.size), cubin.size};
}

// After any failure the image is still PTX, and loading that reports what is wrong.
void gpu_assemble(cl_device_id device, struct kernel_code *code) {
    if (makes_calls(code->image.data, device->target.compute_capability)) return;
    if (gpu_enter(gpu_of(device)) != CL_SUCCESS) return;
    char errors[KIB];
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {errors, (void *)sizeof errors}; // NOLINT(performance-no-int-to-ptr): as CUDA wants it
    CUlinkState link;
    if (cuda.cuLinkCreate(COUNT_OF(options), options, values, &link) == CUDA_SUCCESS) {
        replace_image(link, code);
        cuda.cuLinkDestroy(link);
    }
    gpu_leave();
}
