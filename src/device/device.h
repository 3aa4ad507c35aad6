// What a device is to the rest of Weft: facts as data, and a table of operations.
#pragma once

#include "base/object.h"
#include "device/features.h"
#include "device/work.h"

// Limits that are the same on every device.
enum {
    BUFFER_ALIGNMENT = 128,
    PRINTF_BUFFER_SIZE = 4 << 20,
    MAX_IMAGE_ARGUMENTS = 128,
    MAX_SAMPLERS = 32,
    MAX_IMAGE_SIZE = 32768, // pixels of width or height
    MAX_IMAGE_3D_SIZE = 16384,
    MAX_IMAGE_LAYERS = 2048,
    MAX_IMAGE_BUFFER_SIZE = 1 << 27, // pixels
    MAX_GLOBAL_VARIABLE_SIZE = 16 << 20,
};

struct device_info {
    cl_device_type type;
    char name[256];
    const char *vendor;
    cl_uint vendor_id;
    cl_uint compute_units, clock_mhz;
    cl_ulong global_memory, max_allocation, cache_size, local_memory, max_constant_buffer;
    size_t streaming_size; // what a launch touches if it has the fact `streams`; 0 where the fact is of no use
    cl_uint cache_line;
    cl_device_local_mem_type local_memory_type;
    size_t max_group_size, max_item_sizes[3];
    bool every_group_fits;                      // a kernel's limit on a work-group is the device's, whatever its code
    size_t preferred_multiple;                  // of a work-group's size
    size_t preferred_group_size, preferred_row; // what to aim for where the application leaves the choice open
    size_t max_groups[3];                       // of one piece of a range
    cl_uint vector_bytes;                       // of the native vectors; 0 where code is scalar
    cl_device_fp_config single_config;
    cl_device_svm_capabilities svm;
    bool error_correction;
    bool unified_memory; // as CL_DEVICE_HOST_UNIFIED_MEMORY
    bool migrates_pages; // it can share MEMORY_MANAGED with the host and other devices, all at work at once
    bool runs_native_kernels;
    cl_uint max_sub_devices;        // 0 if it cannot be partitioned
    cl_uchar uuid[16];              // cl_khr_device_uuid
    cl_device_pci_bus_info_khr pci; // cl_khr_pci_bus_info, and NVIDIA's queries
    struct {
        cl_uint major, minor, registers_per_block, warp_size, copy_engines;
        cl_bool has_timeout, is_integrated;
    } nvidia; // cl_nv_device_attribute_query
};

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,  // host memory that the device reaches directly and at full speed
    MEMORY_SHADOW,  // of the CPU alone: the host's copy of a GPU's buffer, most of which may never be touched
    MEMORY_MANAGED, // one address for the host and all GPUs, whose pages move to whichever touches them
};

struct foreign_code;

// How a device shares memory and order with an application that also drives it directly, through CUDA.
struct sharing_ops {
    // Whether the address is in memory that the host cannot touch, on this device or another of its kind.
    bool (*is_device_memory)(cl_device_id device, const char *address);

    // Fails with CL_INVALID_VALUE unless the range lies in one allocation, and with CL_INVALID_DEVICE if that is
    // another device's.
    cl_int (*check_memory)(cl_device_id device, const char *address, size_t size);

    // The three are called on the application's thread, with a stream of its own, which the first checks. A point is
    // the end of the work that a stream has now. It is an object, and is what WORK_WAIT waits for.
    cl_int (*check_stream)(cl_device_id device, void *stream);
    cl_int (*mark_stream)(cl_device_id device, void *stream, struct stream_point **point);

    // Has whatever comes next in the stream wait for work that has been submitted to one of the device's.
    cl_int (*hold_stream)(const struct work *work, void *stream);
};

// Every operation is thread-safe and is called with no lock of the runtime held. Those that a device has no use for
// are null, where that is noted.
struct device_ops {
    // A context has been made with the device, which may start to get ready. It may be null.
    void (*wake)(cl_device_id device);

    // In a forked child, which has none of the device's threads.
    void (*after_fork)(cl_device_id device);
    // An error once the device is lost.
    cl_int (*status)(cl_device_id device);

    // How often another library has reset the device, which destroys all memory and code that came from it. Nothing
    // from before a reset may be submitted or given to `free` or `unreserve`. It may be null.
    unsigned (*count_resets)(cl_device_id device);

    // Whether data is sure to arrive intact if it goes straight between the device and another of its kind. The first
    // call for a pair takes milliseconds. Null for a device in host memory.
    bool (*trusts)(cl_device_id device, cl_device_id other);

    // Blocks are aligned to BUFFER_ALIGNMENT. `trim` gives the system what the device keeps for reuse.
    cl_int (*allocate)(cl_device_id device, enum memory_kind kind, size_t size, char **address);
    void (*free)(cl_device_id device, enum memory_kind kind, char *address, size_t size);
    void (*trim)(cl_device_id device);

    // Keeps room in the device's memory for MEMORY_MANAGED that may move there. Null for a device in host memory.
    cl_int (*reserve)(cl_device_id device, size_t size);
    void (*unreserve)(cl_device_id device, size_t size);

    // Replaces the image by one that loads with no more compiling, where it can. Null if the compiler's already does.
    void (*assemble)(cl_device_id device, struct kernel_code *code);

    // Code that the device's assembler refuses is a CL_BUILD_PROGRAM_FAILURE, explained in the log.
    cl_int (*load)(cl_device_id device, const struct kernel_code *code, struct text *log,
                   struct loaded_kernel **kernel);
    void (*unload)(cl_device_id device, struct loaded_kernel *kernel);

    // Loads all of an image that another compiler made. Fails as `load` does. Null where there are none.
    cl_int (*load_foreign)(cl_device_id device, struct blob image, struct text *log, struct foreign_code **code);
    void (*unload_foreign)(cl_device_id device, struct foreign_code *code);

    // The life of a work. `prepare` sets its route. `submit` returns false if the work is over already, done or
    // failed. Otherwise its end is reported by its pool on ROUTE_THREADS, and else by `poll`. `after` is work in
    // streams that has to end first. `retire` comes last, when that too has been retired; it may be null.
    void (*prepare)(struct work *work);
    bool (*submit)(struct work *work, struct work *const *after, size_t after_count);
    void (*retire)(struct work *work);

    // Returns a list, linked by `next`, of work in streams that has ended. Null for a device without streams.
    struct work *(*poll)(cl_device_id device);

    // Lends the calling thread, which has nothing to do but wait, to work on ROUTE_THREADS. Returns whether it could.
    bool (*assist)(struct work *work);

    // Whether the work, whose memory is all at the device's place, can be part of a batch and gains by that.
    bool (*can_batch)(const struct work *work);

    // Gets ready to run a batch that has no `code` yet, and may give it some. It may be null.
    cl_int (*prepare_batch)(cl_device_id device, struct batch *batch);

    const struct sharing_ops *sharing; // may be null

    // Null for a device that cannot be partitioned. The new device has all but its object header and its parentage.
    cl_int (*create_part)(cl_device_id parent, cl_uint units, cl_device_id *device);
    void (*destroy_part)(cl_device_id device);
};

struct _cl_device_id {
    struct object object;
    const struct device_ops *ops;
    struct device_info info;
    struct target target;
    unsigned place;
    bool has_left; // in a forked child: the device stayed with the parent, and so did host memory that came from it
    // Of a sub-device: its parent, retained, and the properties that made it, with their terminator.
    cl_device_id parent;
    cl_device_partition_property *partition;
    size_t partition_length;
};

static inline unsigned device_resets(cl_device_id device) {
    return device->ops->count_resets ? device->ops->count_resets(device) : 0;
}

// The error for what is older than the device's last reset.
cl_int refuse_after_reset(cl_device_id device);

// Makes a sub-device of `units` compute units, with a copy of the properties. The caller owns its handle.
cl_int device_partition(cl_device_id parent, cl_uint units, const cl_device_partition_property *properties,
                        size_t length, cl_device_id *device);

// What the two kinds of device provide. The devices have all but their object header, and last for ever.
cl_device_id cpu_device(void);
cl_uint cuda_devices(unsigned first_place, cl_device_id *devices, cl_uint most);

#define COMMON_SINGLE_CONFIG                                                                                           \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)

// ---- Reports: the block in which a running kernel leaves what it printed, and whether it faulted ----

cl_int report_create(cl_device_id device, struct kernel_report **report);
void report_free(cl_device_id device, struct kernel_report *report);
// Writes a finished kernel's output to standard output, and returns its fault.
cl_int report_deliver(const struct kernel_report *report);
