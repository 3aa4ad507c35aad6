// Stands between the library and MPI, by MPI's profiling interface, to make calls fail and to take device pointers.
#pragma once

#include "base/common.h"

// Lets `count` calls of MPI_Isend and MPI_Irecv pass, and fails the next `failures`.
void fail_after_calls(int count, int failures);

// Stops failing calls, and returns whether any has failed.
bool stop_failing(void);

// Since the last call, in sends and receives.
size_t take_bytes_through_mpi(void);
size_t take_bytes_by_device_pointer(void);

// While set, MPIX_Query_cuda_support says yes, as it does in an Open MPI 4 that was built with CUDA.
void claim_cuda_support(bool is_claimed);
