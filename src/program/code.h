// The machine code of a build's kernels. Any thread may call these.
#pragma once

#include "device/device.h"
#include "program/binary.h"

// What the code of a build's kernels is made from, and for.
struct code_source {
    struct object object; // the build's
    cl_device_id device;
    struct binary *binary;
    struct executable *executable;
    struct foreign_code *foreign; // or null; it holds the executable
    host_function **imports;      // the address of each of the executable's
};

// Loads the code for exactly these facts, which it generates unless it is stored. Fails with CL_BUILD_PROGRAM_FAILURE,
// explained in the log, or for lack of resources. With a null `loaded` it only sees that the code is stored.
cl_int code_load(struct code_source *source, size_t kernel, const struct launch_facts *facts, struct text *log,
                 struct loaded_kernel **loaded);

// The PTX of executable_export, for the caller to free. Fails for lack of resources.
cl_int code_export(struct code_source *source, size_t kernel, struct kernel_code *code);

// The facts of the code that runs any launch of the kernel.
struct launch_facts code_general_facts(const struct code_source *source, size_t kernel);

// Whether the binary that the application gave holds the code for exactly these facts.
bool code_came_with_binary(struct code_source *source, size_t kernel, const struct launch_facts *facts);

// Gives a binary that is about to be saved the general code of its kernels, as far as that is worth the wait.
void code_prepare_binary(struct code_source *source);

// The key under which something of a kernel's is stored.
struct hash kernel_key(const struct code_source *source, size_t kernel, const char *what);
