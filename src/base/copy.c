#include "base/copy.h"

#include "base/arch.h"

#include <string.h>

struct relay copy_relay(const struct copy *copy, char *block) {
    struct relay relay = {*copy, *copy};
    relay.first.to = (struct location){block, copy->region[0], copy->region[0] * copy->region[1], HOST_PLACE};
    relay.second.from = relay.first.to;
    return relay;
}

static void slices_become_rows(struct copy *copy) {
    copy->region[1] = copy->region[2];
    copy->region[2] = 1;
    copy->to.row_pitch = copy->to.slice_pitch;
    copy->from.row_pitch = copy->from.slice_pitch;
}

void copy_simplify(struct copy *copy) {
    size_t *region = copy->region;
    for (int round = 0; round < 2; round++) {
        if (copy->to.row_pitch == region[0] && copy->from.row_pitch == region[0]) {
            region[0] *= region[1];
            region[1] = 1;
        }
        if (region[1] == 1) slices_become_rows(copy);
    }
}

// A piece is part of a row, some whole rows of a slice, or some whole slices.
static void piece_shape(const struct copy *copy, size_t limit, size_t shape[3]) {
    for (int d = 0; d < 3; d++) {
        shape[d] = min_size(copy->region[d], limit);
        limit = max_size(limit / copy->region[d], 1);
    }
}

size_t copy_piece_count(const struct copy *copy, size_t limit) {
    size_t shape[3], count = 1;
    piece_shape(copy, limit, shape);
    for (int d = 0; d < 3; d++) count *= divide_up(copy->region[d], shape[d]);
    return count;
}

static char *address_at(const struct location *location, size_t x, size_t row, size_t slice) {
    return location->address + x + row * location->row_pitch + slice * location->slice_pitch;
}

struct copy copy_piece(const struct copy *copy, size_t limit, size_t index) {
    struct copy piece = *copy;
    size_t shape[3], origin[3];
    piece_shape(copy, limit, shape);
    for (int d = 0; d < 3; d++) {
        size_t count = divide_up(copy->region[d], shape[d]);
        origin[d] = index % count * shape[d];
        index /= count;
        piece.region[d] = min_size(shape[d], copy->region[d] - origin[d]);
    }
    piece.to.address = address_at(&copy->to, origin[0], origin[1], origin[2]);
    piece.from.address = address_at(&copy->from, origin[0], origin[1], origin[2]);
    return piece;
}

// memcpy would decide whether to bypass the caches by the size of one call, which here is only a piece of the whole.
void copy_on_host(const struct copy *copy, bool large) {
    for (size_t slice = 0; slice < copy->region[2]; slice++) {
        for (size_t row = 0; row < copy->region[1]; row++) {
            char *to = address_at(&copy->to, 0, row, slice);
            const char *from = address_at(&copy->from, 0, row, slice);
            // An application may read a buffer into the very memory that holds it.
            if (to == from) continue;
            if (large)
                non_temporal_copy(to, from, copy->region[0]);
            else
                memmove(to, from, copy->region[0]);
        }
    }
    if (large) non_temporal_fence();
}
