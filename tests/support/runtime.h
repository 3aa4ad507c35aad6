// What the tests of the runtime share beyond support.h: several devices in one context, events, and kernels that the
// CUDA double has stand-ins for.
#pragma once

#include "support/support.h"

// The devices of `context`. The first is `device`.
extern const cl_device_id *context_devices;
extern cl_uint context_device_count;

// Like run_on_each_device, but runs the tests once, with every device in the context.
int run_on_all_devices(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
#define RUN_ON_ALL_DEVICES(tests, argc, argv) run_on_all_devices(tests, COUNT_OF(tests), argc, argv)

cl_command_queue make_queue_on(cl_device_id on, cl_command_queue_properties properties);
cl_mem make_flagged_buffer(cl_mem_flags flags, size_t size, void *host);
cl_mem make_buffer_part(cl_mem parent, size_t origin, size_t size);

// Releases the helpers' objects early: those made since the mark was taken.
const struct owned *mark_objects(void);
void release_objects_since(const struct owned *mark);

// Host memory that stays mapped from a CL_MEM_ALLOC_HOST_PTR buffer.
void *make_pinned(size_t size);

// A buffer of one word, which is zero.
cl_mem make_counter(void);

// Fills with one word, and waits. Returns the error of the call, or else the command's status.
cl_int try_fill(cl_command_queue on, cl_mem buffer, cl_uint word, size_t size);

cl_uint read_word(cl_command_queue on, cl_mem buffer, size_t index);
cl_ulong device_bytes(cl_device_info query);

// ---- Events ----

// Has the event released when the test ends.
cl_event owned_event(cl_event event);

// A user event.
cl_event make_gate(void);
void open_gate(cl_event gate);

cl_int status_of(cl_event event);

// Waits, and returns CL_COMPLETE or the command's error.
cl_int final_status(cl_event event);

// ---- Kernels ----

// A program of these:
//
//   increment(global uint *words)                      adds one to the word at each work-item's linear global id
//   mix_words(global uint *to, global const uint *from, ulong to_first, ulong from_first, uint salt)
//                                                      as support/mix.h, a word for each work-item
cl_program build_runtime_kernels(void);

// The kernel `increment`, with its argument set.
cl_kernel make_increment(cl_mem words);

// Enqueues a plain write or read that does not block.
cl_event start_write(cl_command_queue on, cl_mem buffer, const void *host, size_t size);
cl_event start_read(cl_command_queue on, cl_mem buffer, void *host, size_t size);

// Enqueues the work-items from `first` on, after an event unless that is null.
cl_event launch_items(cl_command_queue on, cl_kernel kernel, size_t first, size_t count, cl_event after);
