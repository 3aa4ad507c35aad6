// What lasts from weft_mpi_create to weft_mpi_free.
#pragma once

#include "base/common.h"
#include "base/opencl.h"

#include <weft/mpi.h>

#include <pthread.h>

// The pieces of one transfer that are under way at a time.
enum { WINDOW = 4 };

// How MPI gets at the data of a device.
enum path {
    PATH_HOST,   // mapped where it is
    PATH_DEVICE, // by a device pointer
    PATH_STAGED, // copied piece by piece
};

struct port {
    cl_device_id device;
    cl_command_queue queue; // the library's own, out of order
    enum path path;
};

// WINDOW slots of memory shared within a machine, through which its owner receives.
struct ring {
    char *slots; // null if the owner has none, or is out of reach
    size_t piece;
    int owner;
};

struct weft_mpi_communicator {
    cl_context context;
    weft_mpi_notify notify;
    void *notify_data;
    int rank, size, largest_tag;
    MPI_Comm offers, answers; // under the application's tags
    MPI_Comm pieces;          // under the tags of lanes, and the collectives
    MPI_Comm alone;           // this rank, for trying out reductions
    int finalize_key;
    bool is_closed;

    size_t pinned_piece, buffer_limit;
    cl_event already_complete;
    struct port *ports;
    cl_uint port_count;
    struct ring *rings; // of the ranks on this machine
    int ring_count;

    pthread_mutex_t enqueue_lock; // held while a command joins its queue and `enqueued`

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; // of the next four
    pthread_cond_t has_news;
    struct command *enqueued, *ready; // since the thread last looked
    bool is_closing;

    // The rest is the thread's.
    size_t live_commands;
    void *channels; // a tree of each channel's newest transfer
    struct transfer *running, **running_end;
    struct block *free_blocks;
    void *cuda_context; // current on the thread
    size_t buffered_bytes;
    unsigned busy_lanes, pipeline_count;
    bool is_ring_busy;
    bool are_messages_broken, are_collectives_broken; // MPI has lost one, so later ones would match wrongly
    cl_int unseen_error;
};

// Tells the application a reason, and returns the code.
cl_int report(weft_mpi communicator, cl_int code, const char *format, ...) PRINTF_LIKE(3);

// Reports and returns `code` unless the condition holds.
#define REQUIRE(communicator, condition, code, ...)                                                                    \
    do {                                                                                                               \
        if (!(condition)) return report(communicator, code, __VA_ARGS__);                                              \
    } while (0)

// Returns the error of an OpenCL call, if it has one, and reports it.
#define TRY_CL(communicator, function, ...)                                                                            \
    do {                                                                                                               \
        cl_int called_ = function(__VA_ARGS__);                                                                        \
        REQUIRE(communicator, called_ == CL_SUCCESS, called_, #function " failed with error %d", called_);             \
    } while (0)

// Returns the call's error, if it has one.
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        cl_int tried_ = (call);                                                                                        \
        if (tried_ != CL_SUCCESS) return tried_;                                                                       \
    } while (0)
