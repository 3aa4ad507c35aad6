#include "core/platform.h"

#include <pthread.h>

static struct _cl_platform_id the_platform = {{.dispatch = &weft_dispatch, .kind = OBJECT_PLATFORM}};

static cl_device_id by_place[MAX_PLACES];
static cl_device_id listed[MAX_PLACES];
static cl_uint listed_count;

cl_platform_id platform(void) { return &the_platform; }

static void adopt(cl_device_id device) {
    object_init(&device->object, OBJECT_DEVICE, NULL);
    by_place[device->place] = device;
}

static void find_cpu(void) { adopt(cpu_device()); }

cl_device_id host_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_cpu);
    return by_place[HOST_PLACE];
}

static void find_all(void) {
    cl_uint gpus = cuda_devices(HOST_PLACE + 1, listed, MAX_PLACES - 1);
    for (cl_uint i = 0; i < gpus; i++) adopt(listed[i]);
    listed[gpus] = host_device();
    listed_count = gpus + 1;
}

const cl_device_id *platform_devices(bool with_gpus, cl_uint *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!with_gpus) {
        host_device();
        *count = 1;
        return &by_place[HOST_PLACE];
    }
    pthread_once(&once, find_all);
    *count = listed_count;
    return listed;
}

cl_device_id device_at(unsigned place) { return by_place[place]; }
