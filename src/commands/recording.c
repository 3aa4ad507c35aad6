#include "commands/recording.h"

#include <stdlib.h>
#include <string.h>

static int ascending(const void *first, const void *second) {
    cl_uint a = *(const cl_uint *)first, b = *(const cl_uint *)second;
    return (a > b) - (a < b);
}

// Returns how many are left.
static cl_uint drop_duplicates(cl_uint *list, cl_uint count) {
    qsort(list, count, sizeof *list, ascending);
    cl_uint kept = 0;
    for (cl_uint i = 0; i < count; i++)
        if (!kept || list[i] != list[kept - 1]) list[kept++] = list[i];
    return kept;
}

static cl_int make_room(struct recording *recording) {
    if (recording->count < recording->capacity) return CL_SUCCESS;
    REQUIRE(recording->capacity <= CL_UINT_MAX / 2, CL_OUT_OF_RESOURCES, "the command buffer is full");
    cl_uint capacity = 2 * recording->capacity ?: 4;
    struct recorded *grown = reallocarray(recording->items, capacity, sizeof *grown);
    if (!grown) return OUT_OF_MEMORY();
    recording->items = grown;
    recording->capacity = capacity;
    return CL_SUCCESS;
}

cl_int recording_add(struct recording *recording, struct recorded item) {
    TRY(make_room(recording));
    cl_uint *after = NULL;
    if (item.after_count) {
        after = malloc(item.after_count * sizeof *after);
        if (!after) return OUT_OF_MEMORY();
        memcpy(after, item.after, item.after_count * sizeof *after);
        item.after_count = drop_duplicates(after, item.after_count);
    }
    item.after = after;
    if (item.model) retain(item.model);
    recording->items[recording->count++] = item;
    return CL_SUCCESS;
}

void recording_free(struct recording *recording) {
    for (cl_uint i = 0; i < recording->count; i++) {
        release(recording->items[i].model);
        free(recording->items[i].after);
    }
    free(recording->items);
    *recording = (struct recording){0};
}
