// libweft-mpi, on three ranks or more. With a GPU, most tests run again for each way of putting ranks on paths.
#include "mpi/interposed.h"
#include "support/runtime.h"

#include <weft/mpi.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The second is too large to go with its offer, and ends in part of a piece.
#define SMALL ((size_t)1000)
#define LARGE (700 * KIB + 12)
#define PIECE_SETTING "64"
static const size_t SIZES[] = {SMALL, LARGE};

static int rank, rank_count, next_rank, previous_rank;
static weft_mpi world;

// ---- Reasons ----

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char reasons[8192];

static void CL_CALLBACK keep_mpi_reason(const char *reason, const void *detail, size_t size, void *data) {
    (void)detail, (void)size, (void)data;
    pthread_mutex_lock(&lock);
    snprintf(reasons + strlen(reasons), sizeof reasons - strlen(reasons), "%s\n", reason);
    pthread_mutex_unlock(&lock);
}

static void expect_reason(const char *part) {
    pthread_mutex_lock(&lock);
    bool is_there = strstr(reasons, part);
    if (!is_there) fprintf(stderr, "rank %d has no \"%s\" in: %s\n", rank, part, reasons);
    reasons[0] = '\0';
    pthread_mutex_unlock(&lock);
    assert_true(is_there);
}

static void expect_failure(cl_event event, const char *reason) {
    assert_true(final_status(owned_event(event)) < 0);
    expect_reason(reason);
}

// ---- Data ----

static unsigned char byte_at(size_t index, int seed) {
    return (unsigned char)(index + index / 251 + 37 * (size_t)seed);
}

static cl_mem make_pattern(size_t size, int seed) {
    unsigned char *bytes = test_malloc(size);
    for (size_t i = 0; i < size; i++) bytes[i] = byte_at(i, seed);
    cl_mem buffer = make_buffer(size, bytes);
    test_free(bytes);
    return buffer;
}

// The range holds a pattern's bytes from `first` on.
static void expect_pattern(cl_mem buffer, size_t offset, size_t size, int seed, size_t first) {
    unsigned char *bytes = test_malloc(size);
    assert_ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, bytes, 0, NULL, NULL));
    size_t right = 0;
    while (right < size && bytes[right] == byte_at(first + right, seed)) right++;
    test_free(bytes);
    assert_int_equal(right, size);
}

static cl_event send_after(cl_command_queue on, cl_mem buffer, size_t size, int peer, int tag, cl_event gate) {
    cl_event event;
    assert_ok(weft_mpi_send(on, buffer, 0, size, peer, tag, world, gate != NULL, gate ? &gate : NULL, &event));
    return event;
}

static cl_event receive_after(cl_command_queue on, cl_mem buffer, size_t size, int peer, int tag, cl_event gate) {
    cl_event event;
    assert_ok(weft_mpi_receive(on, buffer, 0, size, peer, tag, world, gate != NULL, gate ? &gate : NULL, &event));
    return event;
}

static void expect_success(cl_event event) { assert_ok(final_status(owned_event(event))); }

static cl_event make_failed_event(void) {
    cl_event event = make_gate();
    assert_ok(clSetUserEventStatus(event, -1));
    return event;
}

// Passes a message round the ranks, which shows that they are still in step.
static void pass_round(size_t size) {
    cl_mem in = make_buffer(size, NULL);
    weft_mpi_message send = {make_pattern(size, rank), 0, size, next_rank, 0},
                     receive = {in, 0, size, previous_rank, 0};
    cl_event event;
    assert_ok(weft_mpi_exchange(queue, 1, &send, 1, &receive, world, 0, NULL, &event));
    expect_success(event);
    expect_pattern(in, 0, size, previous_rank, 0);
}

// ---- Paths ----

static void open_world(const char *path) {
    setenv("WEFT_MPI_PATH", path, 1);
    reasons[0] = '\0';
    assert_ok(weft_mpi_create(MPI_COMM_WORLD, context, keep_mpi_reason, NULL, &world));
}

static void run_on_path(const char *path, void (*test)(size_t size)) {
    cl_device_id own_device = device;
    cl_context own_context = context;
    cl_command_queue own_queue = queue;
    const struct owned *mark = mark_objects();
    bool is_cpu = !strcmp(path, "cpu");
    if (is_cpu) {
        assert_ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        queue = make_queue(0);
    }
    open_world(is_cpu ? "" : path);
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) test(SIZES[i]);
    assert_ok(weft_mpi_free(world));
    release_objects_since(mark);
    if (is_cpu) assert_ok(clReleaseContext(context));
    device = own_device;
    context = own_context;
    queue = own_queue;
}

static void run_on_paths(void (*test)(size_t size)) {
    static const char *const paths[][3] = {
        {"shared", "shared", "pinned"}, {"device", "device", "cpu"}, {"device", "cpu", "shared"}};
    if (!device_is_gpu()) run_on_path("", test);
    for (size_t i = 0; device_is_gpu() && i < COUNT_OF(paths); i++) run_on_path(paths[i][rank % 3], test);
}

// Declares a test that is given a size.
#define ON_ALL_PATHS(name)                                                                                             \
    static void name##_with(size_t size);                                                                              \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        run_on_paths(name##_with);                                                                                     \
    }                                                                                                                  \
    static void name##_with(size_t size)

// ---- Messages ----

ON_ALL_PATHS(a_message_fills_its_range_alone) {
    cl_mem in = make_pattern(size + 100, 9);
    weft_mpi_message send = {make_pattern(size + 5, rank), 5, size, next_rank, 7};
    weft_mpi_message receive = {in, 11, size + 50, previous_rank, 7};
    assert_ok(weft_mpi_exchange(queue, 1, &send, 1, &receive, world, 0, NULL, NULL));
    expect_pattern(in, 0, 11, 9, 0);
    expect_pattern(in, 11, size, previous_rank, 5);
    expect_pattern(in, 11 + size, 89, 9, 11 + size);
}

ON_ALL_PATHS(sends_before_receives_do_not_deadlock_and_keep_the_queues_order) {
    cl_mem out = make_pattern(size, rank), in[] = {make_buffer(size, NULL), make_buffer(size, NULL)};
    owned_event(send_after(queue, out, size, next_rank, 0, NULL));
    owned_event(send_after(queue, out, size, previous_rank, 0, NULL));
    assert_ok(clEnqueueFillBuffer(queue, out, "", 1, 0, size, 0, NULL, NULL));
    owned_event(receive_after(queue, in[0], size, previous_rank, 0, NULL));
    owned_event(receive_after(queue, in[1], size, next_rank, 0, NULL));
    assert_ok(clEnqueueCopyBuffer(queue, in[1], out, 0, 0, size, 0, NULL, NULL));
    expect_pattern(in[0], 0, size, previous_rank, 0);
    expect_pattern(out, 0, size, next_rank, 0);
}

ON_ALL_PATHS(messages_match_in_the_order_of_enqueueing) {
    cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = make_gate(), received[3], sent[3];
    cl_mem in[3];
    // The first of each kind is held, the second has its tag, and the third has another.
    for (int i = 0; i < 3; i++) {
        in[i] = make_buffer(size, NULL);
        received[i] = receive_after(unordered, in[i], size, previous_rank, i / 2, i == 0 ? gate : NULL);
    }
    for (int i = 0; i < 3; i++)
        sent[i] = send_after(unordered, make_pattern(size, i), size, next_rank, i / 2, i == 0 ? gate : NULL);
    assert_ok(final_status(received[2]));
    assert_true(status_of(received[0]) > CL_COMPLETE && status_of(sent[0]) > CL_COMPLETE);
    open_gate(gate);
    for (int i = 0; i < 3; i++) {
        expect_success(sent[i]);
        expect_success(received[i]);
        expect_pattern(in[i], 0, size, i, 0);
    }
}

ON_ALL_PATHS(an_exchange_takes_many_messages_and_odd_ones) {
    enum { MANY = 20 };
    size_t part = size / 2;
    cl_mem out = make_pattern(part + MANY, rank), in = make_buffer(MANY * part, NULL);
    weft_mpi_message sends[MANY + 2] = {{out, 0, 0, next_rank, 0}, {.peer = MPI_PROC_NULL}};
    weft_mpi_message receives[MANY + 2] = {{in, 0, 0, previous_rank, 0}, {.peer = MPI_PROC_NULL}};
    for (size_t i = 0; i < MANY; i++) {
        sends[i + 2] = (weft_mpi_message){out, i, part, i ? next_rank : rank, 0};
        receives[i + 2] = (weft_mpi_message){in, i * part, part, i ? previous_rank : rank, 0};
    }
    assert_ok(weft_mpi_exchange(queue, MANY + 2, sends, MANY + 2, receives, world, 0, NULL, NULL));
    for (size_t i = 0; i < MANY; i++) expect_pattern(in, i * part, part, i ? previous_rank : rank, i);
}

// With no buffering, what MPI is given shows the path.
static void each_path_is_taken(void **state) {
    (void)state;
    static const char *const paths[] = {"shared", "pinned", "device"};
    setenv("WEFT_MPI_BUFFER", "0", 1);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        open_world(paths[i]);
        take_bytes_through_mpi();
        take_bytes_by_device_pointer();
        pass_round(LARGE);
        assert_ok(weft_mpi_free(world));
        assert_int_equal(take_bytes_through_mpi() / LARGE, device_is_gpu() && i == 0 ? 0 : 2);
        assert_int_equal(take_bytes_by_device_pointer(), device_is_gpu() && i == 2 ? 2 * LARGE : 0);
    }
    unsetenv("WEFT_MPI_BUFFER");
}

static void device_pointers_need_cuda_built_in_and_turned_on(void **state) {
    (void)state;
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    bool *parameter = dlsym(RTLD_DEFAULT, "opal_cuda_support"), original = *parameter;
    setenv("WEFT_MPI_BUFFER", "0", 1);
    claim_cuda_support(true);
    for (int is_on = false; is_on <= true; is_on++) {
        *parameter = is_on;
        open_world("");
        *parameter = original;
        take_bytes_by_device_pointer();
        pass_round(LARGE);
        assert_ok(weft_mpi_free(world));
        assert_int_equal(take_bytes_by_device_pointer(), device_is_gpu() && is_on ? 2 * LARGE : 0);
    }
    claim_cuda_support(false);
    unsetenv("WEFT_MPI_BUFFER");
#else
    skip();
#endif
}

// Memory that costs little to touch: all of it is the same few pages, but for a stretch at each whole GiB.
static void *map_sparsely(size_t size) {
    const size_t stretch = 4 * MIB;
    int file = memfd_create("sparse", 0), access = PROT_READ | PROT_WRITE;
    assert_ok(ftruncate(file, (off_t)stretch));
    char *memory = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    for (size_t at = 0; at + stretch <= size; at += stretch)
        if (at % GIB)
            assert_ptr_equal(mmap(memory + at, stretch, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
                             memory + at);
    close(file);
    return memory;
}

static void pass_huge_message(void) {
    size_t size = 2 * GIB + SMALL;
    void *host = device_is_gpu() ? NULL : map_sparsely(size);
    cl_mem buffer = make_flagged_buffer(host ? CL_MEM_USE_HOST_PTR : 0, size, host);
    for (int i = 0; rank == 0 && i < 3; i++)
        assert_ok(clEnqueueCopyBuffer(queue, make_pattern(SMALL, i), buffer, 0, i * GIB, SMALL, 0, NULL, NULL));
    expect_success((rank == 0 ? send_after : receive_after)(queue, buffer, size, 1 - rank, 0, NULL));
    for (int i = 0; i < 3; i++) expect_pattern(buffer, i * GIB, SMALL, i, 0);
    if (host) munmap(host, size);
}

static void a_message_may_exceed_2_gib(void **state) {
    (void)state;
    if (device_bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE) <= 2 * GIB + SMALL) skip();
    unsetenv("WEFT_MPI_PIECE");
    open_world("shared");
    setenv("WEFT_MPI_PIECE", PIECE_SETTING, 1);
    if (rank < 2) pass_huge_message();
    // Unlike MPI's barrier, this waits without spinning.
    assert_ok(weft_mpi_broadcast(queue, make_counter(), 0, 0, 0, world, 0, NULL, NULL));
    assert_ok(weft_mpi_free(world));
}

// ---- Collectives ----

ON_ALL_PATHS(broadcasts_match_in_the_order_of_enqueueing) {
    cl_command_queue other = make_queue(0);
    cl_mem first = make_pattern(size + 3, rank), second = make_pattern(size, 10 + rank);
    cl_event gate = make_gate();
    assert_ok(weft_mpi_broadcast(other, first, 3, size, 1, world, rank == 0, rank == 0 ? &gate : NULL, NULL));
    assert_ok(weft_mpi_broadcast(queue, second, 0, size, 2, world, 0, NULL, NULL));
    open_gate(gate);
    assert_ok(clFinish(other));
    expect_pattern(first, 0, 3, rank, 0);
    expect_pattern(first, 3, size, 1, 3);
    expect_pattern(second, 0, size, 12, 0);
}

ON_ALL_PATHS(an_allreduce_combines_every_rank) {
    size_t count = size / sizeof(double);
    double *values = test_malloc(size);
    for (size_t i = 0; i < count; i++) values[i] = (double)i * (rank + 1);
    cl_mem buffer = make_buffer(size, values);
    assert_ok(weft_mpi_allreduce(queue, buffer, 0, 0, MPI_DOUBLE, MPI_SUM, world, 0, NULL, NULL));
    assert_ok(weft_mpi_allreduce(queue, buffer, 16, count - 3, MPI_DOUBLE, MPI_SUM, world, 0, NULL, NULL));
    read_buffer(buffer, values, size);
    int sum = rank_count * (rank_count + 1) / 2;
    for (size_t i = 0; i < count; i++) assert_true(values[i] == (double)i * (i < 2 || i == count - 1 ? rank + 1 : sum));
    test_free(values);
}

// ---- Failures ----

ON_ALL_PATHS(a_message_that_is_too_long_fails_its_receive) {
    cl_mem in = make_pattern(size, 9);
    cl_event sent = send_after(queue, make_pattern(size, rank), size, next_rank, 0, NULL);
    expect_failure(receive_after(queue, in, size - 1, previous_rank, 0, NULL), "does not fit");
    expect_success(sent);
    expect_pattern(in, 0, size, 9, 0);
    pass_round(size);
}

ON_ALL_PATHS(a_failed_dependency_leaves_no_rank_waiting) {
    cl_mem buffer = make_pattern(size, 9);
    const char *own = "an event that it waits for failed";
    expect_failure(send_after(queue, buffer, size, next_rank, 0, make_failed_event()), own);
    expect_failure(receive_after(queue, buffer, size, previous_rank, 0, NULL), "the send failed");
    expect_failure(receive_after(queue, buffer, size, previous_rank, 0, make_failed_event()), own);
    expect_success(send_after(queue, buffer, size, next_rank, 0, NULL));
    expect_pattern(buffer, 0, size, 9, 0);

    cl_event failed = make_failed_event(), event;
    assert_ok(weft_mpi_broadcast(queue, buffer, 0, size, 0, world, rank == 1, rank == 1 ? &failed : NULL, &event));
    expect_failure(event, rank == 1 ? own : "another rank");
    pass_round(size);
}

ON_ALL_PATHS(a_wrong_collective_fails_on_every_rank) {
    cl_mem buffer = make_pattern(size, rank);
    cl_event event;
    assert_ok(weft_mpi_broadcast(queue, buffer, 0, size - (rank == 2), 0, world, 0, NULL, &event));
    expect_failure(event, "differ in the size");
    assert_ok(weft_mpi_broadcast(queue, buffer, 0, size, rank, world, 0, NULL, &event));
    expect_failure(event, "differ in the root");
    assert_ok(weft_mpi_allreduce(queue, buffer, 0, 1, MPI_FLOAT, rank ? MPI_SUM : MPI_BXOR, world, 0, NULL, &event));
    expect_failure(event, rank ? "another rank" : "MPI_Allreduce");
    assert_ok(weft_mpi_broadcast(queue, buffer, 0, size, 0, world, 0, NULL, &event));
    expect_success(event);
}

// Each of the first calls that either end makes fails in turn.
static void survive_mpi_errors(size_t size) {
    cl_mem buffer = make_pattern(size, rank);
    for (int attempt = 0; attempt < 10; attempt++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == attempt % 2) fail_after_calls(attempt / 2, 1);
        cl_event event = rank == 0   ? send_after(queue, buffer, size, 1, 0, NULL)
                         : rank == 1 ? receive_after(queue, buffer, size, 0, 0, NULL)
                                     : NULL;
        cl_int status = event ? final_status(owned_event(event)) : CL_COMPLETE;
        MPI_Barrier(MPI_COMM_WORLD);
        int has_failed = stop_failing(), any_has_failed;
        MPI_Allreduce(&has_failed, &any_has_failed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        if (has_failed) expect_reason("failed: MPI_I");
        assert_int_equal(status < 0, rank == 1 ? any_has_failed : has_failed);
        pass_round(size);
    }
}

static void an_mpi_error_fails_the_event_and_leaves_no_rank_waiting(void **state) {
    (void)state;
    setenv("WEFT_MPI_BUFFER", "0", 1);
    run_on_paths(survive_mpi_errors);
    unsetenv("WEFT_MPI_BUFFER");
}

static void no_receive_gets_the_message_after_a_lost_one(void **state) {
    (void)state;
    open_world("");
    cl_mem buffer = make_pattern(SMALL, rank);
    fail_after_calls(0, 2);
    expect_failure(send_after(queue, buffer, SMALL, next_rank, 0, NULL), "MPI_Isend");
    assert_true(stop_failing());
    expect_failure(send_after(queue, buffer, SMALL, next_rank, 0, NULL), "lost an earlier message");
    expect_failure(receive_after(queue, buffer, SMALL, previous_rank, 0, NULL), "lost an earlier message");
    assert_ok(weft_mpi_free(world));
}

static void freeing_tells_of_a_failure_that_had_no_event(void **state) {
    (void)state;
    open_world("");
    cl_mem buffer = make_pattern(SMALL, rank);
    assert_ok(weft_mpi_send(queue, buffer, 0, SMALL, next_rank, 0, world, 0, NULL, NULL));
    assert_ok(weft_mpi_receive(queue, buffer, 0, 1, previous_rank, 0, world, 0, NULL, NULL));
    assert_int_equal(weft_mpi_free(world), CL_INVALID_BUFFER_SIZE);
}

static void expect_refusal(cl_int result, cl_int code, const char *reason) {
    assert_int_equal(result, code);
    expect_reason(reason);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    setenv("WEFT_MPI_PATH", rank == 1 ? "fast" : "", 1);
    expect_refusal(weft_mpi_create(MPI_COMM_WORLD, context, keep_mpi_reason, NULL, &world), CL_INVALID_VALUE,
                   rank == 1 ? "WEFT_MPI_PATH" : "another rank");
    open_world("");
    cl_mem buffer = make_buffer(64, NULL), hidden = make_flagged_buffer(CL_MEM_HOST_READ_ONLY, 64, NULL);
    expect_refusal(weft_mpi_send(queue, buffer, 1, SIZE_MAX, 0, 0, world, 0, NULL, NULL), CL_INVALID_VALUE, "not fit");
    expect_refusal(weft_mpi_send(queue, buffer, 0, 1, rank_count, 0, world, 0, NULL, NULL), CL_INVALID_VALUE, "rank");
    expect_refusal(weft_mpi_receive(queue, buffer, 0, 1, 0, MPI_ANY_TAG, world, 0, NULL, NULL), CL_INVALID_VALUE,
                   "tag");
    expect_refusal(weft_mpi_receive(queue, hidden, 0, 1, 0, 0, world, 0, NULL, NULL), CL_INVALID_OPERATION, "flags");
    expect_refusal(weft_mpi_send(queue, NULL, 0, 1, 0, 0, world, 0, NULL, NULL), CL_INVALID_MEM_OBJECT, "clGetMem");
    expect_refusal(weft_mpi_send(NULL, buffer, 0, 1, 0, 0, world, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE, "Queue");
    expect_refusal(weft_mpi_send(queue, buffer, 0, 1, 0, 0, world, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST, "List");
    expect_refusal(weft_mpi_allreduce(queue, buffer, 2, 1, MPI_INT, MPI_SUM, world, 0, NULL, NULL), CL_INVALID_VALUE,
                   "multiple");
    expect_refusal(weft_mpi_allreduce(queue, buffer, 0, 1, MPI_DATATYPE_NULL, MPI_SUM, world, 0, NULL, NULL),
                   CL_INVALID_VALUE, "predefined");
    pass_round(SMALL);
    assert_ok(weft_mpi_free(world));
}

// The library flushes a queue once a command is in it, and before its own thread hears of the command.
static _Thread_local bool flushes_slowly;
static atomic_bool is_flushing;

cl_int clFlush(cl_command_queue command_queue) {
    if (flushes_slowly) {
        is_flushing = true;
        usleep(50000);
    }
    return ((typeof(&clFlush))dlsym(RTLD_NEXT, "clFlush"))(command_queue);
}

static void *send_slowly(void *buffer) {
    flushes_slowly = true;
    weft_mpi_send(queue, buffer, 0, SMALL, rank, 0, world, 0, NULL, NULL);
    return NULL;
}

static void threads_may_share_a_queue_and_a_tag(void **state) {
    (void)state;
    open_world("");
    cl_mem second = make_pattern(SMALL, 1), in = make_buffer(SMALL, NULL);
    pthread_t thread;
    is_flushing = false;
    assert_ok(pthread_create(&thread, NULL, send_slowly, make_pattern(SMALL, 0)));
    while (!is_flushing) usleep(100);
    expect_success(send_after(queue, second, SMALL, rank, 0, NULL));
    pthread_join(thread, NULL);
    for (int seed = 0; seed < 2; seed++) {
        expect_success(receive_after(queue, in, SMALL, rank, 0, NULL));
        expect_pattern(in, 0, SMALL, seed, 0);
    }
    assert_ok(weft_mpi_free(world));
}

static void a_queue_may_be_a_sub_devices(void **state) {
    (void)state;
    cl_device_id part;
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    if (clCreateSubDevices(device, one_unit, 1, &part, NULL) != CL_SUCCESS) skip();
    open_world("");
    cl_command_queue on = make_queue_on(part, 0);
    cl_mem in = make_buffer(SMALL, NULL);
    expect_success(send_after(on, make_pattern(SMALL, rank), SMALL, next_rank, 0, NULL));
    expect_success(receive_after(on, in, SMALL, previous_rank, 0, NULL));
    expect_pattern(in, 0, SMALL, previous_rank, 0);
    assert_ok(weft_mpi_free(world));
    assert_ok(clReleaseDevice(part));
}

// Rank 0 goes on to MPI_Finalize with its message still buffered.
static void finalising_delivers_buffered_sends(void **state) {
    (void)state;
    open_world("");
    cl_mem buffer = make_pattern(LARGE, rank);
    if (rank == 0) expect_success(send_after(queue, buffer, LARGE, 1, 0, NULL));
    MPI_Barrier(MPI_COMM_WORLD);
    cl_event event = rank == 1 ? receive_after(queue, buffer, LARGE, 0, 0, NULL) : NULL;
    MPI_Finalize();
    if (event) expect_success(event);
    expect_pattern(buffer, 0, LARGE, rank == 1 ? 0 : rank, 0);
    expect_refusal(weft_mpi_send(queue, buffer, 0, 1, 0, 0, world, 0, NULL, NULL), CL_INVALID_OPERATION, "finalised");
    assert_ok(weft_mpi_free(world));
}

int main(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count < 3) {
        fprintf(stderr, "start this with mpirun -n 3\n");
        return EXIT_FAILURE;
    }
    next_rank = (rank + 1) % rank_count;
    previous_rank = (rank + rank_count - 1) % rank_count;
    setenv("WEFT_MPI_PIECE", PIECE_SETTING, 1);
    if (rank != 0 && !freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_fills_its_range_alone),
        cmocka_unit_test(sends_before_receives_do_not_deadlock_and_keep_the_queues_order),
        cmocka_unit_test(messages_match_in_the_order_of_enqueueing),
        cmocka_unit_test(an_exchange_takes_many_messages_and_odd_ones),
        cmocka_unit_test(each_path_is_taken),
        cmocka_unit_test(device_pointers_need_cuda_built_in_and_turned_on),
        cmocka_unit_test(a_message_may_exceed_2_gib),
        cmocka_unit_test(broadcasts_match_in_the_order_of_enqueueing),
        cmocka_unit_test(an_allreduce_combines_every_rank),
        cmocka_unit_test(a_message_that_is_too_long_fails_its_receive),
        cmocka_unit_test(a_failed_dependency_leaves_no_rank_waiting),
        cmocka_unit_test(a_wrong_collective_fails_on_every_rank),
        cmocka_unit_test(an_mpi_error_fails_the_event_and_leaves_no_rank_waiting),
        cmocka_unit_test(no_receive_gets_the_message_after_a_lost_one),
        cmocka_unit_test(freeing_tells_of_a_failure_that_had_no_event),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(threads_may_share_a_queue_and_a_tag),
        cmocka_unit_test(a_queue_may_be_a_sub_devices),
    };
    const struct CMUnitTest last[] = {cmocka_unit_test(finalising_delivers_buffered_sends)};
    if (RUN_ON_EACH_DEVICE(tests, argc, argv) != EXIT_SUCCESS) return EXIT_FAILURE;
    return RUN_ON_ALL_DEVICES(last, 2, ((char *[]){argv[0], "*"}));
}
