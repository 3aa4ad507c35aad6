#include "mpi/interposed.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int calls_to_pass, calls_to_fail;
static atomic_bool has_failed, claims_cuda;
static atomic_size_t all_bytes, device_bytes;

void fail_after_calls(int count, int failures) {
    calls_to_pass = count;
    calls_to_fail = failures;
}

bool stop_failing(void) {
    calls_to_fail = 0;
    return atomic_exchange(&has_failed, false);
}

size_t take_bytes_through_mpi(void) { return atomic_exchange(&all_bytes, 0); }
size_t take_bytes_by_device_pointer(void) { return atomic_exchange(&device_bytes, 0); }

static bool should_fail(void) {
    if (calls_to_fail == 0 || calls_to_pass-- > 0) return false;
    calls_to_fail--;
    has_failed = true;
    return true;
}

// ---- Device memory ----

static void *cuda_function(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

static bool is_on_device(const void *address) {
    enum { MEMORY_TYPE = 2, DEVICE = 2 };
    int (*get)(unsigned, int *, void **, const void *) = cuda_function("cuPointerGetAttributes");
    unsigned type = 0;
    return address && get && !get(1, (int[]){MEMORY_TYPE}, (void *[]){&type}, address) && type == DEVICE;
}

// Like a real MPI, it relies on the caller's context.
static void copy(void *to, const void *from, size_t size) {
    enum { NON_BLOCKING = 1, NOT_READY = 600 };
    int (*create)(void **, unsigned) = cuda_function("cuStreamCreate");
    int (*start)(void *, const void *, size_t, void *) = cuda_function("cuMemcpyAsync");
    int (*query)(void *) = cuda_function("cuStreamQuery");
    static _Thread_local void *stream;
    if (!create || !start || !query || (!stream && create(&stream, NON_BLOCKING)) || start(to, from, size, stream))
        abort();
    while (query(stream) == NOT_READY) continue;
    device_bytes += size;
}

// A request that works on a host copy of device memory.
static _Thread_local struct detour {
    MPI_Request request;
    void *host, *destination;
    struct detour *next;
} *detours;

static struct detour *add_detour(size_t size, void *destination) {
    struct detour *detour = malloc(sizeof *detour);
    if (!detour) abort();
    *detour = (struct detour){MPI_REQUEST_NULL, malloc(size), destination, detours};
    return detours = detour;
}

// ---- MPI ----

void claim_cuda_support(bool is_claimed) { claims_cuda = is_claimed; }

int MPIX_Query_cuda_support(void) { return claims_cuda; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names
int MPI_Isend(const void *data, int size, MPI_Datatype type, int peer, int tag, MPI_Comm on, MPI_Request *request) {
    if (should_fail()) return MPI_ERR_OTHER;
    all_bytes += size;
    if (!is_on_device(data)) return PMPI_Isend(data, size, type, peer, tag, on, request);
    struct detour *detour = add_detour(size, NULL);
    copy(detour->host, data, size);
    int result = PMPI_Isend(detour->host, size, type, peer, tag, on, request);
    detour->request = *request;
    return result;
}

int MPI_Irecv(void *data, int size, MPI_Datatype type, int peer, int tag, MPI_Comm on, MPI_Request *request) {
    if (should_fail()) return MPI_ERR_OTHER;
    all_bytes += size;
    if (!is_on_device(data)) return PMPI_Irecv(data, size, type, peer, tag, on, request);
    struct detour *detour = add_detour(size, data);
    int result = PMPI_Irecv(detour->host, size, type, peer, tag, on, request);
    detour->request = *request;
    return result;
}

int MPI_Test(MPI_Request *request, int *has_completed, MPI_Status *status) {
    struct detour **link = &detours;
    while (*link && (*link)->request != *request) link = &(*link)->next;
    int result = PMPI_Test(request, has_completed, status), size = 0;
    struct detour *detour = *link;
    if (!detour || (result == MPI_SUCCESS && !*has_completed)) return result;
    if (detour->destination && result == MPI_SUCCESS) MPI_Get_count(status, MPI_BYTE, &size);
    if (size) copy(detour->destination, detour->host, size);
    *link = detour->next;
    free(detour->host);
    free(detour);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
