// The geometry of transfers: ranges, rectangles, and whether they overlap. No arithmetic here can wrap unnoticed.
#pragma once

#include "commands/transfer.h"

cl_int check_range(cl_mem buffer, size_t offset, size_t size);

// One side of a rectangular transfer, as the application gives it: in a buffer, or else in host memory.
struct rectangle {
    cl_mem buffer;
    void *host;
    const size_t *origin;
    size_t row_pitch, slice_pitch; // zero where there are no gaps
    bool may_split_rows;           // the slice pitch need not be a multiple of the row pitch
};

// Checks a rectangle and works out its offset and pitches. Its buffer, if it has one, is valid.
cl_int locate_rectangle(const struct rectangle *rectangle, const size_t region[3], struct copy_side *side);

// Whether two sides, both within buffers, have a byte in common.
bool sides_overlap(const struct copy_side *a, const struct copy_side *b, const size_t region[3]);
