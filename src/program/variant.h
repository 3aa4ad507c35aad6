// The compiled forms of one kernel on one device, generated when they are first needed.
#pragma once

#include "program/tuning.h"

struct variant_set;

// The build owns the set. Null if memory runs out.
struct variant_set *variant_set_create(struct code_source *source, size_t kernel);
void variant_set_free(struct variant_set *set);

struct kernel_limits {
    size_t max_group_size; // as CL_KERNEL_WORK_GROUP_SIZE
    size_t private_memory;
};

// Generates and loads the general kernel if that has not been done, which is also how inline PTX is checked. Fails
// with CL_BUILD_PROGRAM_FAILURE, explained in the log, or for lack of resources.
cl_int variant_set_limits(struct variant_set *set, struct text *log, struct kernel_limits *limits);

// Finds or makes code for a launch that has these facts, its local size among them. It lasts as long as the set, and
// so does the tuning that may have stronger code, which is null if there can be none.
cl_int variant_set_select(struct variant_set *set, const struct launch_facts *facts,
                          const struct loaded_kernel **kernel, struct tuning **tuning);
