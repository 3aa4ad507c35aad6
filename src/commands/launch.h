// The parts of building a kernel's command.
#pragma once

#include "program/build.h"
#include "schedule/command.h"

// The local size of a launch for which the application gives none. No global size is zero.
void choose_local_size(const struct device_info *info, const struct kernel_description *kernel, const size_t global[3],
                       size_t local[3]);

// A piece of a range is numbered with a bit for each dimension in which it is the edge: the last work-group, which is
// smaller than the others. This returns a bit for each piece of a range that has its local size.
unsigned find_pieces(const struct range *range);

// Each of these two sets the facts that it knows, and leaves the others.
void describe_piece(cl_device_id device, const struct range *range, unsigned piece, struct launch_info *info,
                    struct launch_facts *facts);
cl_int bind_arguments(struct command *command, cl_kernel kernel, struct launch_facts *facts);

// How a kernel uses the memory of an argument, which may be memory that has an address of its own.
enum access_mode argument_mode(const struct kernel_description *description, uint32_t index, bool has_address);

// Of a launch that has its range and its accesses: whether no two of those clash, and the fact `streams`.
bool launch_is_separate(const struct command *command);
bool launch_streams(const struct command *command);

// Launches the kernel that runs a program's global constructors.
cl_int enqueue_constructor(const struct request *request, struct build *build);
