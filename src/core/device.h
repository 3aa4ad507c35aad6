// What a device is to the rest of Weft: facts as data, and a table of operations.
#pragma once

#include "compiler/compiler.h"
#include "core/object.h"

// A place is a memory that can hold a copy of a buffer: the host's, or one GPU's.
enum { HOST_PLACE = 0, MAX_PLACES = 32 };

// Limits that are the same on every device.
enum {
    BUFFER_ALIGNMENT = 128,
    MAX_PARAMETER_SIZE = 3840, // CUDA's 4 KiB, less the launch_info and its padding
    PRINTF_BUFFER_SIZE = 4 << 20,
};

struct device_info {
    cl_device_type type;
    char name[256];
    const char *vendor;
    cl_uint vendor_id;
    // Beyond target.extensions: those that a program cannot see, separated by spaces. Queries of an extension that is
    // in neither list are errors.
    const char *api_extensions;
    cl_uint compute_units, clock_mhz;
    cl_ulong global_memory, max_allocation, cache_size, local_memory, max_constant_buffer;
    cl_uint cache_line;
    cl_device_local_mem_type local_memory_type;
    size_t max_group_size, max_item_sizes[3];
    size_t preferred_multiple; // of a work-group's size
    cl_uint vector_bytes;      // of the native vectors; 0 where code is scalar
    cl_device_fp_config single_config;
    bool error_correction;
    bool unified_memory; // as CL_DEVICE_HOST_UNIFIED_MEMORY
    bool runs_native_kernels;
    cl_uint max_sub_devices;        // 0 if it cannot be partitioned
    cl_uchar uuid[16];              // cl_khr_device_uuid
    cl_device_pci_bus_info_khr pci; // cl_khr_pci_bus_info, and NVIDIA's queries
    struct {
        cl_uint major, minor, registers_per_block, warp_size, copy_engines;
        cl_bool has_timeout, is_integrated;
    } nvidia; // cl_nv_device_attribute_query
};

struct device_ops;

struct _cl_device_id {
    struct object object;
    const struct device_ops *ops;
    struct device_info info;
    struct target target;
    unsigned place;
    // Of a sub-device: its parent, retained, and the properties that made it, with their terminator.
    cl_device_id parent;
    cl_device_partition_property *partition;
    size_t partition_length;
};

// Makes a sub-device of `units` compute units, with a copy of the properties. The caller owns its handle.
cl_int device_partition(cl_device_id parent, cl_uint units, const cl_device_partition_property *properties,
                        size_t length, cl_device_id *device);
