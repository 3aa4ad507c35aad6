// Judges from a launch's buffers whether its output could stay in the device's cache.
#include "core/launch.h"

// Of each buffer. A launch may use a small part of a large one.
enum { MOST_BYTES_PER_ITEM = 64 };
enum { MOST_ACCESSES = 64 }; // each is compared with every other

static bool overlaps_another(const struct command *command, const struct access *access) {
    for (const struct access *other = command->accesses; other < command->accesses + command->access_count; other++)
        if (other != access && other->space == access->space &&
            other->base < access->base + (access->end - access->start) &&
            access->base < other->base + (other->end - other->start))
            return true;
    return false;
}

bool launch_streams(const struct command *command) {
    size_t threshold = command->event.queue->device->info.streaming_size, total = 0;
    if (!threshold || command->access_count > MOST_ACCESSES) return false;
    const uint64_t *size = command->work.launch.info.global_size;
    size_t most = min_size(size[0] * size[1] * size[2], UINT32_MAX) * MOST_BYTES_PER_ITEM;
    const struct access *end = command->accesses + command->access_count;
    for (const struct access *access = command->accesses; access < end; access++)
        total += min_size(access->end - access->start, most);
    if (total < threshold) return false;
    for (const struct access *access = command->accesses; access < end; access++)
        if (access_writes(access) && overlaps_another(command, access)) return false;
    return true;
}
