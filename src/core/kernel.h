// Kernel objects: a kernel of a program, and the arguments set so far.
#pragma once

#include "core/memory.h"
#include "core/variant.h"

struct kernel_argument {
    bool is_set;
    cl_mem buffer;     // of a global or constant pointer, not retained; may be null
    size_t local_size; // of a local pointer
};

struct _cl_kernel {
    struct object object;
    cl_context context;
    cl_program program;                           // retained
    const struct kernel_description *description; // on the first device that has it; the layout is the same on all
    struct kernel_argument *arguments;
    char *block; // the argument block, in which only values are filled in
    // By the device's position in the context: null where the program is not built.
    struct device_kernel {
        const struct kernel_description *description;
        struct variant_set *variants;
    } *on_device;
};

// Bytes of local memory that a launch needs: the kernel's own variables, then each local argument, the former and
// each but the last of the latter rounded up to LOCAL_ALIGNMENT. It saturates rather than overflow.
size_t kernel_local_memory(cl_kernel kernel, const struct kernel_description *description);
