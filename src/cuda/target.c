// What code for a GPU is generated for.
#include "core/target.h"

#include "base/settings.h"
#include "compiler/ptx/target.h"
#include "core/features.h"

struct target gpu_target(unsigned compute_capability, unsigned cuda_version) {
    struct target target = ptx_target(compute_capability, cuda_version);
    target.extensions = COMMON_EXTENSIONS " cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll";
    target.api_extensions = COMMON_API_EXTENSIONS " cl_khr_pci_bus_info cl_weft_cuda_sharing cl_weft_cuda_code";
    target.stack_size = settings()->stack_size;
    return target;
}
