// Finding, partitioning and timing devices.
#include "api/device.h"

#include "api/call.h"
#include "platform/platform.h"

#include <string.h>

cl_int devices_of_type(cl_device_type type, cl_device_id devices[MAX_PLACES], cl_uint *count) {
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    REQUIRE(type == CL_DEVICE_TYPE_ALL || (type && !(type & ~known)), CL_INVALID_DEVICE_TYPE,
            "unknown device type %#lx", type);
    cl_uint total;
    const cl_device_id *all = platform_devices(type & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU), &total);
    *count = 0;
    for (cl_uint i = 0; i < total; i++)
        if (platform_offers(all[i], type) || (i == 0 && (type & CL_DEVICE_TYPE_DEFAULT))) devices[(*count)++] = all[i];
    REQUIRE(*count, CL_DEVICE_NOT_FOUND, "there is no device of type %#lx", type);
    return CL_SUCCESS;
}

static cl_int list_devices(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                           cl_uint *count) {
    TRY(check_platform(handle));
    REQUIRE(capacity || !devices, CL_INVALID_VALUE, "the list has room for no device");
    REQUIRE(devices || count, CL_INVALID_VALUE, "both the list and the count are null");
    cl_device_id found[MAX_PLACES];
    cl_uint found_count = 0;
    cl_int status = devices_of_type(type, found, &found_count);
    if (devices) memcpy(devices, found, min_size(capacity, found_count) * sizeof(cl_device_id));
    if (count) *count = found_count;
    return status;
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                      cl_uint *count) {
    return API_CALL(handle, list_devices(handle, type, capacity, devices, count));
}

cl_int clRetainDevice(cl_device_id device) { return API_CALL(device, retain_checked(device, OBJECT_DEVICE)); }
cl_int clReleaseDevice(cl_device_id device) { return API_CALL(device, release_checked(device, OBJECT_DEVICE)); }

// ---- Partitioning ----

struct partition {
    const cl_device_partition_property *properties;
    size_t length; // with the terminator
    cl_uint count; // of sub-devices
};

static cl_int plan_equal_parts(cl_device_id device, struct partition *partition) {
    cl_device_partition_property units = partition->properties[1];
    REQUIRE(units > 0, CL_INVALID_VALUE, "a sub-device cannot have %ld compute units", units);
    REQUIRE(units <= device->info.compute_units, CL_INVALID_DEVICE_PARTITION_COUNT,
            "a sub-device of %ld compute units does not fit in %u", units, device->info.compute_units);
    REQUIRE(units < device->info.compute_units, CL_DEVICE_PARTITION_FAILED, "the only part would be the whole device");
    partition->count = (cl_uint)min_size(device->info.compute_units / (size_t)units, device->info.max_sub_devices);
    partition->length = 3;
    return CL_SUCCESS;
}

static cl_int plan_counted_parts(cl_device_id device, struct partition *partition) {
    cl_device_partition_property left = device->info.compute_units;
    for (const cl_device_partition_property *units = &partition->properties[1];
         *units != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; units++) {
        REQUIRE(*units > 0 && *units <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
                "sub-device %u asks for %ld compute units, and %ld are left", partition->count, *units, left);
        left -= *units;
        partition->count++;
    }
    REQUIRE(partition->count && partition->count <= device->info.max_sub_devices, CL_INVALID_DEVICE_PARTITION_COUNT,
            "the number of sub-devices must be from 1 to %u", device->info.max_sub_devices);
    partition->length = partition->count + 3;
    return CL_SUCCESS;
}

static cl_int plan_partition(cl_device_id device, struct partition *partition) {
    REQUIRE(partition->properties, CL_INVALID_VALUE, "the partition properties are null");
    REQUIRE(device->info.max_sub_devices, CL_INVALID_VALUE, "%s cannot be partitioned", device->info.name);
    switch (partition->properties[0]) {
    case CL_DEVICE_PARTITION_EQUALLY: TRY(plan_equal_parts(device, partition)); break;
    case CL_DEVICE_PARTITION_BY_COUNTS: TRY(plan_counted_parts(device, partition)); break;
    default: return FAIL(CL_INVALID_VALUE, "unsupported partition scheme %#lx", partition->properties[0]);
    }
    REQUIRE(!partition->properties[partition->length - 1], CL_INVALID_VALUE, "there is more than one partition scheme");
    return CL_SUCCESS;
}

static cl_int make_parts(cl_device_id device, const struct partition *partition, cl_device_id *parts) {
    const cl_device_partition_property *properties = partition->properties;
    for (cl_uint i = 0; i < partition->count; i++) {
        cl_uint units = (cl_uint)properties[properties[0] == CL_DEVICE_PARTITION_EQUALLY ? 1 : 1 + i];
        cl_int status = device_partition(device, units, properties, partition->length, &parts[i]);
        if (status == CL_SUCCESS) continue;
        while (i--) release_handle(parts[i]);
        return status;
    }
    return CL_SUCCESS;
}

static cl_int create_sub_devices(cl_device_id device, const cl_device_partition_property *properties, cl_uint capacity,
                                 cl_device_id *parts, cl_uint *count) {
    REQUIRE_HANDLE(device, OBJECT_DEVICE);
    struct partition partition = {.properties = properties};
    TRY(plan_partition(device, &partition));
    REQUIRE(!parts || capacity >= partition.count, CL_INVALID_VALUE, "the list has room for %u of %u sub-devices",
            capacity, partition.count);
    if (parts) TRY(make_parts(device, &partition, parts));
    if (count) *count = partition.count;
    return CL_SUCCESS;
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties, cl_uint capacity,
                          cl_device_id *parts, cl_uint *count) {
    return API_CALL(device, create_sub_devices(device, properties, capacity, parts, count));
}

// ---- Timers: devices profile by the host's clock ----

static cl_int read_timers(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
    REQUIRE_HANDLE(device, OBJECT_DEVICE);
    REQUIRE(device_time && host_time, CL_INVALID_VALUE, "the place for a time stamp is null");
    *device_time = clock_now();
    *host_time = *device_time;
    return CL_SUCCESS;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
    return API_CALL(device, read_timers(device, device_time, host_time));
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time) {
    return API_CALL(device, read_timers(device, host_time, host_time));
}
