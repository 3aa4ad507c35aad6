// Command buffers: commands that are built once, by the functions of launch.h and transfer.h, and replayed many times.
#pragma once

#include "base/command_buffer_khr.h"
#include "commands/batch.h"
#include "commands/launch.h"

// As the queries return it. The API layer fills it in.
struct property_list {
    cl_properties items[5];
    size_t length;
};

// What a launch is built from.
struct launch_state {
    cl_kernel kernel;   // retained: a copy that nothing else sets arguments on
    struct range range; // as the application gave it, with zeros for what it left out
    bool has_local_size;
};

// A launch to which the application has a handle. Its command buffer owns it.
struct _cl_mutable_command_khr {
    struct object object;
    cl_command_buffer_khr buffer;
    cl_uint index;      // in the recording
    cl_kernel original; // retained
    cl_mutable_dispatch_fields_khr fields;
    struct property_list properties;
    // Under the buffer's lock.
    struct launch_state state;
    struct change *change; // during an update
    cl_mutable_command_khr next;
};

struct _cl_command_buffer_khr {
    struct object object;
    cl_command_queue queue; // retained
    bool is_in_order;
    bool is_mutable;
    cl_bitfield asserts;
    struct property_list properties;

    pthread_mutex_t lock; // of what follows
    atomic_bool is_finalized;
    struct recording recorded;
    cl_uint barrier, full_barrier; // out of order: the last of any, and the last that waits for everything
    cl_uint incomplete;            // launches that lack arguments
    cl_mutable_command_khr launches;
    struct recording schedule; // what a replay enqueues
    bool is_scheduled;         // it is up to date
};

cl_int command_buffer_create(cl_command_queue queue, cl_command_buffer_khr *buffer);

// Whether a command of the buffer has been given this synchronisation point.
bool command_buffer_has_point(cl_command_buffer_khr buffer, cl_sync_point_khr point);

// What every clCommand call has.
struct record_entry {
    struct command *prototype; // null for a launch that lacks arguments
    bool is_barrier;
    const cl_sync_point_khr *waits;
    cl_uint wait_count;
    cl_sync_point_khr *point;      // may be null; set only on success
    cl_mutable_command_khr launch; // may be null
};

// Takes the entry's prototype and launch, even on failure. These two fail with CL_INVALID_OPERATION once it is
// finalized.
cl_int command_buffer_add(cl_command_buffer_khr buffer, const struct record_entry *entry);
cl_int command_buffer_finalize(cl_command_buffer_khr buffer);

cl_command_buffer_state_khr command_buffer_state(cl_command_buffer_khr buffer);

// Fails with CL_INVALID_OPERATION unless it is executable.
cl_int enqueue_command_buffer(const struct request *request, cl_command_buffer_khr buffer);

// The launch retains the two kernels. Null if memory runs out.
cl_mutable_command_khr mutable_command_create(cl_kernel original, const struct launch_state *state);

// Exchanges a launch's state and prototype for those given. The buffer's lock is held.
void mutable_command_exchange(cl_mutable_command_khr launch, struct launch_state *state, struct command **prototype);
