// What the files of the CPU device share. Its sub-devices share everything too, and only use fewer threads at once.
#pragma once

#include "device/device.h"

// memory.c
cl_int cpu_allocate(cl_device_id device, enum memory_kind kind, size_t size, char **address);
void cpu_free(cl_device_id device, enum memory_kind kind, char *address, size_t size);
void cpu_trim(cl_device_id device);

// kernel.c
cl_int cpu_load(cl_device_id device, const struct kernel_code *code, struct text *log, struct loaded_kernel **kernel);
void cpu_unload(cl_device_id device, struct loaded_kernel *kernel);

// The stack that a launch takes, and the most that a kernel which has been loaded can take.
size_t launch_stack(const struct launch *launch);
size_t largest_frame(void);

// Describes a launch as a task, and returns about how many nanoseconds one thread needs for it at most.
uint64_t plan_groups(struct work *work);

// submit.c
void cpu_prepare(struct work *work);
bool cpu_submit(struct work *work, struct work *const *after, size_t after_count);
bool cpu_assist(struct work *work);
void cpu_after_fork(cl_device_id device);
bool cpu_can_batch(const struct work *work);
cl_int cpu_prepare_batch(cl_device_id device, struct batch *batch);

// target.c: that of this machine's processor, or of the lesser one that WEFT_CPU_TARGET names.
struct target host_target(void);
