// What building a program produces. Both kinds of product are counted with `retain` and `release`, so that a kernel
// that is still queued, or a link that is under way, outlasts a rebuild.
#pragma once

#include "core/variant.h"

#include <pthread.h>

// An object, a library or an executable, as the application can save it. Devices with one target share it.
struct binary {
    struct object object;
    struct module *module;
    struct blob bytes; // the saved form: empty until it is asked for, under the lock of its program
};

// Takes the module, even if it fails.
cl_int binary_create(struct module *module, struct binary **binary);

// A program that is ready to run on one device.
struct build {
    struct object object;
    cl_device_id device;
    struct executable *executable;
    struct variant_set **variants; // one for each of the executable's kernels, and for its constructor
    // The first launch prepares the program's variables, with the lock held.
    pthread_mutex_t lock;
    atomic_bool is_prepared;
    cl_mem variables; // or null
    uint64_t variables_address;
};

// Fails with CL_BUILD_PROGRAM_FAILURE, explained in the log, or for lack of resources.
cl_int build_create(cl_device_id device, const struct module *module, struct text *log, struct build **build);
