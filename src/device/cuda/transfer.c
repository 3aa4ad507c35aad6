#include "device/cuda/transfer.h"

#include <string.h>

// ---- Copies ----

static CUcontext context_at(unsigned place) { return gpu_of(device_at(place))->context; }

static bool is_one_row(const struct copy *copy) { return copy->region[1] == 1 && copy->region[2] == 1; }

static cl_int issue_row(const struct copy *copy, CUstream stream) {
    const struct location *to = &copy->to, *from = &copy->from;
    if (to->place == from->place || to->place == HOST_PLACE || from->place == HOST_PLACE)
        return CUDA(cuMemcpyAsync, to->address, from->address, copy->region[0], stream);
    return CUDA(cuMemcpyPeerAsync, to->address, context_at(to->place), from->address, context_at(from->place),
                copy->region[0], stream);
}

static struct cuda_copy_side box_side(const struct location *location, const size_t region[3]) {
    return (struct cuda_copy_side){
        .memory_type = CU_MEMORYTYPE_UNIFIED,
        .device = location->address,
        .pitch = location->row_pitch,
        .height = region[2] > 1 ? location->slice_pitch / location->row_pitch : region[1],
    };
}

static cl_int issue_in_pieces(const struct gpu *gpu, const struct copy *copy, size_t size, CUstream stream) {
    for (size_t i = 0, count = copy_piece_count(copy, size); i < count; i++) {
        struct copy piece = copy_piece(copy, size, i);
        TRY(issue_copy(gpu, &piece, stream));
    }
    return CL_SUCCESS;
}

// CUDA limits a pitch, and wants a slice to be a whole number of rows.
size_t largest_box(const struct gpu *gpu, const struct copy *copy) {
    const struct location *to = &copy->to, *from = &copy->from;
    const size_t *region = copy->region;
    if (is_one_row(copy) || max_size(to->row_pitch, from->row_pitch) > card_of(gpu->device)->max_pitch)
        return region[0];
    if (region[2] > 1 && (to->slice_pitch % to->row_pitch || from->slice_pitch % from->row_pitch))
        return region[0] * region[1];
    return region_size(region);
}

CUDA_MEMCPY3D describe_box(const struct copy *copy) {
    const size_t *region = copy->region;
    CUDA_MEMCPY3D box = {box_side(&copy->from, region), box_side(&copy->to, region), region[0], region[1], region[2]};
    if (is_one_row(copy)) box.from.pitch = box.to.pitch = region[0];
    return box;
}

cl_int issue_copy(const struct gpu *gpu, const struct copy *copy, CUstream stream) {
    if (is_one_row(copy)) return issue_row(copy, stream);
    size_t size = largest_box(gpu, copy);
    if (size < region_size(copy->region)) return issue_in_pieces(gpu, copy, size, stream);
    CUDA_MEMCPY3D box = describe_box(copy);
    return CUDA(cuMemcpy3DAsync, &box, stream);
}

cl_int issue_transfer(const struct gpu *gpu, const struct work *work, CUstream stream) {
    if (!state_of(work)->bounce) return issue_copy(gpu, &work->copy, stream);
    struct relay relay = copy_relay(&work->copy, state_of(work)->bounce);
    if (work->route == ROUTE_LATE_WRITE) return issue_copy(gpu, &relay.first, stream);
    copy_on_host(&relay.first, false);
    return issue_copy(gpu, &relay.second, stream);
}

// ---- Fills ----

// CUDA sets at most four bytes at a time. A longer pattern is set a word at a time into the start of the range, with a
// stride, and that start is then doubled until it is the whole.
static cl_int issue_long_fill(const struct fill *fill, CUstream stream) {
    size_t done = min_size(fill->size, LONGEST_STRIDED_FILL);
    for (size_t at = 0; at < fill->pattern_size; at += sizeof(unsigned)) {
        unsigned word;
        memcpy(&word, fill->pattern + at, sizeof word);
        TRY(CUDA(cuMemsetD2D32Async, fill->address + at, fill->pattern_size, word, 1, done / fill->pattern_size,
                 stream));
    }
    for (; done < fill->size; done *= 2)
        TRY(CUDA(cuMemcpyAsync, fill->address + done, fill->address, min_size(done, fill->size - done), stream));
    return CL_SUCCESS;
}

cl_int issue_fill(const struct fill *fill, CUstream stream) {
    unsigned word = 0;
    if (fill->pattern_size > sizeof word) return issue_long_fill(fill, stream);
    memcpy(&word, fill->pattern, fill->pattern_size);
    switch (fill->pattern_size) {
    case 1: return CUDA(cuMemsetD8Async, fill->address, (unsigned char)word, fill->size, stream);
    case 2: return CUDA(cuMemsetD16Async, fill->address, (unsigned short)word, fill->size / 2, stream);
    default: return CUDA(cuMemsetD32Async, fill->address, word, fill->size / 4, stream);
    }
}
