// The CPU device.
#pragma once

#include "device/device.h"

extern const struct driver CPU_DRIVER;
