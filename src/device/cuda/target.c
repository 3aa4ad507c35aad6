// What code for a GPU is generated for.
#include "device/target.h"

#include "base/settings.h"
#include "device/features.h"

enum { WARP_SIZE = 32 };

struct target gpu_target(unsigned compute_capability, unsigned cuda_version) {
    return (struct target){
        .architecture = ARCHITECTURE_NVPTX,
        .extensions = COMMON_EXTENSIONS " cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll",
        .api_extensions = COMMON_API_EXTENSIONS " cl_khr_pci_bus_info cl_weft_cuda_sharing cl_weft_cuda_code",
        .stack_size = settings()->stack_size,
        .sub_group_size = WARP_SIZE,
        .compute_capability = compute_capability,
        .cuda_version = cuda_version,
    };
}
