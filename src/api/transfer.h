// What the commands on buffers and on images share.
#pragma once

#include "core/enqueue.h"

enum host_access { HOST_READS = 1, HOST_WRITES = 2 };

cl_int check_host_access(cl_mem memory, unsigned access);

// Also gives a meaning to flags of zero.
cl_int check_map_flags(cl_mem memory, cl_map_flags *flags);

cl_int transfer_with_host(const struct request *request, enum host_access access, const struct copy_side *memory,
                          const struct copy_side *host, const size_t region[3]);

// Refuses sides that overlap.
cl_int copy_between(const struct request *request, const struct copy_side *to, const struct copy_side *from,
                    const size_t region[3]);
