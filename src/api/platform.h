// The version of OpenCL that the platform and its devices report.
#pragma once

#define OPENCL_VERSION_TEXT "OpenCL 3.1 Weft " WEFT_VERSION
#define OPENCL_VERSION CL_MAKE_VERSION(3, 1, 0)
#define OPENCL_PROFILE "FULL_PROFILE"

// It names the exact build, so that applications which keep binaries under it renew them along with their machine code.
const char *driver_version(void);
