// Notices the end of work in streams. Any thread may look; the monitor is the thread that does so when no other will.
#pragma once

#include "device/device.h"

// Asks each busy device what has ended and carries on with those commands. Returns whether any device was busy.
bool poll_devices(void);

// How long to nap between polls after waiting this long. A small share of it bounds both delay and processor time.
uint64_t polling_interval(uint64_t waited);

// Starts the monitor, if it is not running. Work may enter a stream only after that.
cl_int monitor_start(void);

// These bracket each work in a stream, from before it is submitted until its resources are released.
void monitor_work_begins(cl_device_id device);
void monitor_work_ends(cl_device_id device);

// Counts the things that depend on the monitor being prompt: callbacks, held commands and sleeping threads.
void monitor_demand(int change);

// Forgets the parent's thread, and its work in streams.
void monitor_after_fork(void);
