// What devices say of intermediate languages.
#pragma once

#include "api/query.h"

// Answers CL_DEVICE_IL_VERSION, CL_DEVICE_ILS_WITH_VERSION and the three CL_DEVICE_SPIRV_* queries, for any device.
cl_int il_info(const struct query *query);
