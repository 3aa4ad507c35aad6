// Code that another compiler made, as a device has loaded it.
#pragma once

#include "device/work.h"

// Each device extends it. The kernels share the code's variables, and last as long as it does.
struct foreign_code {
    struct executable executable;
    const struct loaded_kernel **kernels; // one for each of the executable's
};
