// clGetDeviceInfo.
#include "api/call.h"
#include "api/extensions.h"
#include "api/il.h"
#include "api/version.h"
#include "platform/platform.h"

#include <string.h>

// ---- Numbers that are the same on every device ----

#define DOUBLE_CONFIG                                                                                                  \
    (CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_INF_NAN | CL_FP_DENORM)

#define ATOMICS                                                                                                        \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |                \
     CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

#define FLOAT_ATOMICS                                                                                                  \
    (CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |                                  \
     CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |                               \
     CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT)

// Applications add up their arguments without the padding, and that before each is less than its size.
enum { PROMISED_PARAMETER_SIZE = MAX_PARAMETER_SIZE / 2 };

static const struct constant {
    cl_device_info name;
    size_t size;
    cl_ulong value;
} CONSTANTS[] = {
    {CL_DEVICE_NUMERIC_VERSION, sizeof(cl_version), OPENCL_VERSION},
    {CL_DEVICE_AVAILABLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_COMPILER_AVAILABLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_LINKER_AVAILABLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), 64},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, sizeof(cl_uint), 3},
    {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t), PROMISED_PARAMETER_SIZE},
    {CL_DEVICE_MAX_CONSTANT_ARGS, sizeof(cl_uint), PROMISED_PARAMETER_SIZE / sizeof(cl_mem)},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), (cl_ulong)BUFFER_ALIGNMENT * 8},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_uint), BUFFER_ALIGNMENT},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, sizeof(size_t), PRINTF_BUFFER_SIZE},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(size_t), 1},
    {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof(cl_bitfield), DOUBLE_CONFIG},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, sizeof(cl_uint), CL_READ_WRITE_CACHE},
    {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, sizeof(cl_bitfield),
     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof(cl_bitfield), 0},
    // Zero stands for the natural alignment.
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, sizeof(cl_uint), 0},
    {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, sizeof(cl_uint), 0},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, sizeof(cl_uint), 0},
    {CL_DEVICE_HALF_FP_CONFIG, sizeof(cl_bitfield), CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, sizeof(cl_bitfield), ATOMICS},
    {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, sizeof(cl_bitfield), ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
    {CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, sizeof(cl_bitfield), FLOAT_ATOMICS},
    {CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, sizeof(cl_bitfield), FLOAT_ATOMICS},
    {CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, sizeof(cl_bitfield), FLOAT_ATOMICS},
    {CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, sizeof(cl_bitfield),
     CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR},
    {CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, sizeof(cl_version), CL_MAKE_VERSION(1, 0, 0)},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof(size_t), MAX_GLOBAL_VARIABLE_SIZE},
    {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, sizeof(size_t), MAX_GLOBAL_VARIABLE_SIZE},

    {CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool), CL_TRUE},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, sizeof(cl_uint), MAX_IMAGE_ARGUMENTS},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, sizeof(cl_uint), MAX_IMAGE_ARGUMENTS},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, sizeof(cl_uint), MAX_IMAGE_ARGUMENTS},
    {CL_DEVICE_MAX_SAMPLERS, sizeof(cl_uint), MAX_SAMPLERS},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof(size_t), MAX_IMAGE_SIZE},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof(size_t), MAX_IMAGE_SIZE},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, sizeof(size_t), MAX_IMAGE_3D_SIZE},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, sizeof(size_t), MAX_IMAGE_3D_SIZE},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, sizeof(size_t), MAX_IMAGE_3D_SIZE},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof(size_t), MAX_IMAGE_BUFFER_SIZE},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, sizeof(size_t), MAX_IMAGE_LAYERS},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, sizeof(cl_uint), 1}, // these two in pixels
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof(cl_uint), 1},

    // Optional features that are absent.
    {CL_DEVICE_PIPE_SUPPORT, sizeof(cl_bool), CL_FALSE},
    {CL_DEVICE_MAX_PIPE_ARGS, sizeof(cl_uint), 0},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, sizeof(cl_uint), 0},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, sizeof(cl_uint), 0},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(cl_bitfield), 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof(cl_bitfield), 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, sizeof(cl_uint), 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof(cl_uint), 0},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof(cl_uint), 0},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, sizeof(cl_uint), 0},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, sizeof(cl_bool), CL_FALSE},
};

static cl_int constant_info(const struct query *query) {
    for (const struct constant *constant = CONSTANTS; constant < CONSTANTS + COUNT_OF(CONSTANTS); constant++) {
        if (constant->name != query->name) continue;
        if (constant->size == sizeof(cl_uint)) return answer_uint(query, (cl_uint)constant->value);
        return answer_ulong(query, constant->value);
    }
    return unknown_query(query);
}

// ---- Extensions ----

static cl_int nvidia_info(const struct device_info *info, const struct query *query) {
    switch (query->name) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return answer_uint(query, info->nvidia.major);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return answer_uint(query, info->nvidia.minor);
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV: return answer_uint(query, info->nvidia.registers_per_block);
    case CL_DEVICE_WARP_SIZE_NV: return answer_uint(query, info->nvidia.warp_size);
    case CL_DEVICE_GPU_OVERLAP_NV: return answer_uint(query, info->nvidia.copy_engines > 0);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: return answer_uint(query, info->nvidia.has_timeout);
    case CL_DEVICE_INTEGRATED_MEMORY_NV: return answer_uint(query, info->nvidia.is_integrated);
    case CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: return answer_uint(query, info->nvidia.copy_engines);
    case CL_DEVICE_PCI_BUS_ID_NV: return answer_uint(query, info->pci.pci_bus);
    case CL_DEVICE_PCI_SLOT_ID_NV: return answer_uint(query, info->pci.pci_device << 3 | info->pci.pci_function);
    case CL_DEVICE_PCI_DOMAIN_ID_NV: return answer_uint(query, info->pci.pci_domain);
    default: return unknown_query(query);
    }
}

static cl_int uuid_info(const struct device_info *info, const struct query *query) {
    static const cl_uchar DRIVER_UUID[CL_UUID_SIZE_KHR] = "Weft " WEFT_VERSION;
    static const cl_uchar NO_LUID[CL_LUID_SIZE_KHR]; // only Windows has them
    switch (query->name) {
    case CL_DEVICE_UUID_KHR: return answer(query, info->uuid, sizeof info->uuid);
    case CL_DRIVER_UUID_KHR: return answer(query, DRIVER_UUID, sizeof DRIVER_UUID);
    case CL_DEVICE_LUID_VALID_KHR: return answer_uint(query, CL_FALSE);
    case CL_DEVICE_LUID_KHR: return answer(query, NO_LUID, sizeof NO_LUID);
    case CL_DEVICE_NODE_MASK_KHR: return answer_uint(query, 0);
    default: return unknown_query(query);
    }
}

static cl_int pci_info(const struct device_info *info, const struct query *query) {
    return answer(query, &info->pci, sizeof info->pci);
}

const struct extension NVIDIA_QUERY_EXTENSION = {
    "cl_nv_device_attribute_query",        CL_MAKE_VERSION(1, 0, 0),   NULL,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_PCI_DOMAIN_ID_NV, nvidia_info};
const struct extension UUID_EXTENSION = {"cl_khr_device_uuid", CL_MAKE_VERSION(1, 0, 0), NULL,
                                         CL_DEVICE_UUID_KHR,   CL_DEVICE_NODE_MASK_KHR,  uuid_info};
const struct extension PCI_EXTENSION = {"cl_khr_pci_bus_info",      CL_MAKE_VERSION(1, 0, 0),   NULL,
                                        CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR, pci_info};

// ---- What follows from the device's facts ----

static const cl_name_version LANGUAGES[] = {
    {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"}, {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"}, {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
    {CL_MAKE_VERSION(3, 1, 0), "OpenCL C"},
};

static cl_int answer_vector_width(const struct query *query, const struct device_info *info, size_t element_size) {
    return answer_uint(query, (cl_uint)min_size(max_size(info->vector_bytes / element_size, 1), 16));
}

static cl_int answer_dot_product(const struct query *query, const struct device_info *info) {
    cl_bool is_fast = 10 * info->nvidia.major + info->nvidia.minor >= 61; // dp4a
    cl_device_integer_dot_product_acceleration_properties_khr properties = {is_fast, is_fast, is_fast};
    return answer(query, &properties, sizeof properties);
}

static cl_int answer_partition_schemes(const struct query *query, const struct device_info *info) {
    static const cl_device_partition_property SCHEMES[] = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
    static const cl_device_partition_property NONE = 0;
    return info->max_sub_devices ? answer(query, SCHEMES, sizeof SCHEMES) : answer(query, &NONE, sizeof NONE);
}

static cl_int core_info(cl_device_id device, const struct query *query) {
    const struct device_info *info = &device->info;
    switch (query->name) {
    case CL_DEVICE_TYPE: return answer_ulong(query, info->type);
    case CL_DEVICE_NAME: return answer_string(query, info->name);
    case CL_DEVICE_VENDOR: return answer_string(query, info->vendor);
    case CL_DEVICE_VENDOR_ID: return answer_uint(query, info->vendor_id);
    case CL_DEVICE_PLATFORM: return answer_pointer(query, platform());
    case CL_DEVICE_PROFILE: return answer_string(query, OPENCL_PROFILE);
    case CL_DEVICE_VERSION: return answer_string(query, OPENCL_VERSION_TEXT);
    case CL_DRIVER_VERSION: return answer_string(query, driver_version());
    // The form of a date on which the tests were passed, for a driver that has not been submitted to Khronos.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer_string(query, "v0000-01-01-00");
    case CL_DEVICE_REFERENCE_COUNT: return answer_reference_count(query, &device->object);

    case CL_DEVICE_OPENCL_C_VERSION: return answer_string(query, "OpenCL C 1.2 Weft");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return answer(query, LANGUAGES, sizeof LANGUAGES);
    case CL_DEVICE_OPENCL_C_FEATURES: return answer_features(query, device);
    case CL_DEVICE_EXTENSIONS: return answer_extensions(query, device);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer_versioned_extensions(query, device);
    case CL_DEVICE_BUILT_IN_KERNELS: return answer_string(query, "");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return answer_nothing(query);
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS:
    case CL_DEVICE_SPIRV_EXTENSIONS:
    case CL_DEVICE_SPIRV_CAPABILITIES: return il_info(query);
    case CL_DEVICE_SINGLE_FP_CONFIG: return answer_ulong(query, info->single_config);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        return answer_dot_product(query, info);
    case CL_DEVICE_SVM_CAPABILITIES: return answer_ulong(query, info->svm);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return answer_ulong(query, CL_EXEC_KERNEL | (info->runs_native_kernels ? CL_EXEC_NATIVE_KERNEL : 0));

    case CL_DEVICE_MAX_COMPUTE_UNITS: return answer_uint(query, info->compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer_uint(query, info->clock_mhz);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer_size(query, info->max_group_size);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return answer_uint(query, (cl_uint)(info->max_group_size / device->target.sub_group_size));
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer(query, info->max_item_sizes, sizeof info->max_item_sizes);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer_size(query, info->preferred_multiple);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return answer_vector_width(query, info, sizeof(cl_char));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return answer_vector_width(query, info, sizeof(cl_short));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return answer_vector_width(query, info, sizeof(cl_int));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return answer_vector_width(query, info, sizeof(cl_long));

    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer_ulong(query, info->global_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer_ulong(query, info->max_allocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return answer_ulong(query, info->cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return answer_uint(query, info->cache_line);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer_ulong(query, info->max_constant_buffer);
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer_ulong(query, info->local_memory);
    case CL_DEVICE_LOCAL_MEM_TYPE: return answer_uint(query, info->local_memory_type);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return answer_uint(query, info->error_correction);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer_uint(query, info->unified_memory);

    case CL_DEVICE_PARENT_DEVICE: return answer_pointer(query, device->parent);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return answer_uint(query, info->max_sub_devices);
    case CL_DEVICE_PARTITION_PROPERTIES: return answer_partition_schemes(query, info);
    case CL_DEVICE_PARTITION_TYPE:
        return answer(query, device->partition, device->partition_length * sizeof *device->partition);
    default: return constant_info(query);
    }
}

static cl_int device_info(cl_device_id device, const struct query *query) {
    REQUIRE_HANDLE(device, OBJECT_DEVICE);
    const struct extension *extension = extension_with_query(query->name);
    if (!extension) return core_info(device, query);
    REQUIRE(device_lists(device, extension->name), CL_INVALID_VALUE, "query %#x needs %s, which %s lacks", query->name,
            extension->name, device->info.name);
    return extension->info(&device->info, query);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size) {
    return API_CALL(device, device_info(device, &(struct query){name, capacity, value, size}));
}
