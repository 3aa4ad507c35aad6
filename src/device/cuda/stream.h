// The life of work on a GPU.
#pragma once

#include "device/cuda/gpu.h"

// Operations of the device.
void gpu_prepare(struct work *work);
void gpu_retire(struct work *work);
bool gpu_submit(struct work *work, struct work *const *after, size_t after_count);
struct work *gpu_poll(cl_device_id device);

// Has any stream wait for work that is in one of Weft's.
cl_int stream_wait_for(CUstream stream, const struct work *earlier);

// The first takes the GPU's lock, and the second needs it held.
cl_int gpu_event_record(struct stream *stream, bool is_timed, struct gpu_event **event);
void gpu_event_recycle(struct gpu *gpu, struct gpu_event *event);
