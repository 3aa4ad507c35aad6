// The CPU device's description, and its sub-devices.
#include "device/cpu/cpu.h"

#include "base/quota.h"
#include "base/settings.h"

#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_int cpu_status(cl_device_id device) {
    (void)device;
    return CL_SUCCESS;
}

static cl_int create_part(cl_device_id parent, cl_uint units, cl_device_id *device) {
    *device = malloc(sizeof **device);
    if (!*device) return OUT_OF_MEMORY();
    **device = (struct _cl_device_id){.ops = parent->ops, .info = parent->info, .target = parent->target};
    (*device)->info.compute_units = (*device)->info.max_sub_devices = units;
    return CL_SUCCESS;
}

static void destroy_part(cl_device_id device) { free(device); }

static const struct device_ops OPS = {
    .after_fork = cpu_after_fork,
    .status = cpu_status,
    .allocate = cpu_allocate,
    .free = cpu_free,
    .trim = cpu_trim,
    .load = cpu_load,
    .unload = cpu_unload,
    .prepare = cpu_prepare,
    .submit = cpu_submit,
    .assist = cpu_assist,
    .can_batch = cpu_can_batch,
    .prepare_batch = cpu_prepare_batch,
    .create_part = create_part,
    .destroy_part = destroy_part,
};

// Takes the name and the clock rate from the first processor's lines, which are "KEY\t: VALUE".
static void read_processor(struct device_info *info) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    for (char line[512]; !info->clock_mhz && fgets(line, sizeof line, file);) {
        const char *value = strstr(line, ": ");
        if (!value) continue;
        value += 2;
        if (!strncmp(line, "model name", 10))
            snprintf(info->name, sizeof info->name, "%.*s", (int)strcspn(value, "\n"), value);
        if (!strncmp(line, "cpu MHz", 7)) info->clock_mhz = (cl_uint)strtoul(value, NULL, 10);
    }
    fclose(file);
}

static void identify_vendor(struct device_info *info) {
    static char name[13];
    unsigned highest, words[3];
    __cpuid(0, highest, words[0], words[2], words[1]);
    info->vendor = memcpy(name, words, sizeof words);
    info->vendor_id = words[0] == signature_INTEL_ebx ? 0x8086 : words[0] == signature_AMD_ebx ? 0x1022 : 0;
}

static cl_ulong last_level_cache(void) {
    long size = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (size <= 0) size = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return size > 0 ? (cl_ulong)size : 0;
}

// The C library reports the cache of the whole socket, of which a few cores reach or keep only a part.
static size_t streaming_size(const struct device_info *info) {
    return min_size(info->cache_size, 16 * MIB * info->compute_units) / 2 * 3;
}

cl_device_id cpu_device(void) {
    static struct _cl_device_id device = {
        .ops = &OPS,
        .place = HOST_PLACE,
        .info =
            {
                .type = CL_DEVICE_TYPE_CPU,
                .name = "x86-64 processor",
                .cache_line = 64,
                .local_memory = 256 * KIB,
                .local_memory_type = CL_GLOBAL,
                .max_group_size = 4096,
                .max_item_sizes = {4096, 4096, 4096},
                .every_group_fits = true,
                .preferred_multiple = 16,
                .preferred_group_size = 512,
                .preferred_row = 32,
                .max_groups = {SIZE_MAX, SIZE_MAX, SIZE_MAX},
                .single_config = COMMON_SINGLE_CONFIG,
                .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                       CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS,
                .unified_memory = true,
                .runs_native_kernels = true,
            },
    };
    device.target = host_target();

    struct device_info *info = &device.info;
    read_processor(info);
    identify_vendor(info);
    memcpy(info->uuid, "Weft host CPU", sizeof "Weft host CPU"); // a machine has one
    info->compute_units = info->max_sub_devices = (cl_uint)settings()->cpu_threads ?: usable_cores();
    info->global_memory = usable_memory() / 4 * 3 / MIB * MIB; // the application needs some too
    info->max_allocation = info->global_memory / 2 / MIB * MIB;
    info->max_constant_buffer = 16 * MIB;
    info->cache_size = last_level_cache();
    info->streaming_size = settings()->cpu_streaming ?: streaming_size(info);
    info->vector_bytes = device.target.sub_group_size * sizeof(cl_int);
    return &device;
}
