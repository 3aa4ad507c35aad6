#include "platform/platform.h"

#include "base/log.h"
#include "base/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct _cl_platform_id the_platform = {{.dispatch = &weft_dispatch, .kind = OBJECT_PLATFORM}};

static cl_device_id by_place[MAX_PLACES];
static cl_device_id listed[MAX_PLACES];
static cl_uint listed_count;

cl_platform_id platform(void) { return &the_platform; }

static void adopt(cl_device_id device) {
    object_init(&device->object, OBJECT_DEVICE, NULL);
    by_place[device->place] = device;
}

static void find_cpu(void) {
    cl_device_id cpu = cpu_device();
    if (settings()->cpu_as_gpu) cpu->info.type = CL_DEVICE_TYPE_GPU;
    adopt(cpu);
}

cl_device_id host_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_cpu);
    return by_place[HOST_PLACE];
}

static bool is_chosen(const char *choice, cl_uint index) {
    if (!strcmp(choice, "gpu")) return listed[index]->place != HOST_PLACE;
    char *end;
    return strtoul(choice, &end, 10) == index && !*end;
}

// A choice that names nothing leaves no device: running on another would mislead.
static void keep_chosen(const char *choice) {
    cl_uint kept = 0;
    for (cl_uint i = 0; i < listed_count; i++)
        if (is_chosen(choice, i)) listed[kept++] = listed[i];
    listed_count = kept;
    if (!kept) log_message(LOG_ERROR, "WEFT_DEVICE=%s names no device", choice);
}

static void find_all(void) {
    cl_uint gpus = cuda_devices(HOST_PLACE + 1, listed, MAX_PLACES - 1);
    for (cl_uint i = 0; i < gpus; i++) adopt(listed[i]);
    listed[gpus] = host_device();
    listed_count = gpus + 1;
    if (settings()->device) keep_chosen(settings()->device);
}

const cl_device_id *platform_devices(bool with_gpus, cl_uint *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *choice = settings()->device;
    if (choice ? !strcmp(choice, "cpu") : !with_gpus) {
        host_device();
        *count = 1;
        return &by_place[HOST_PLACE];
    }
    pthread_once(&once, find_all);
    *count = listed_count;
    return listed;
}

// The user's choice overrules the application's, which is often GPUs alone.
bool platform_offers(cl_device_id device, cl_device_type type) {
    return type & (settings()->device ? CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU : device->info.type);
}

cl_device_id device_at(unsigned place) { return by_place[place]; }

struct device_label device_label(unsigned place) {
    struct device_label label;
    if (place == HOST_PLACE)
        snprintf(label.text, sizeof label.text, "CPU: %s", by_place[place]->info.name);
    else
        snprintf(label.text, sizeof label.text, "GPU %u: %s", place - 1, by_place[place]->info.name);
    return label;
}
