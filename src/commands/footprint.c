// Judges from a launch's buffers whether they overlap, and whether its output could stay in the device's cache.
#include "commands/launch.h"

// Of each buffer. A launch may use a small part of a large one.
enum { MOST_BYTES_PER_ITEM = 64 };
enum { MOST_ACCESSES = 64 }; // each is compared with every other

bool launch_is_separate(const struct command *command) {
    if (command->access_count > MOST_ACCESSES) return false;
    for (unsigned i = 1; i < command->access_count; i++)
        for (unsigned j = 0; j < i; j++)
            if (accesses_clash(&command->accesses[i], &command->accesses[j])) return false;
    return true;
}

bool launch_streams(const struct command *command) {
    size_t threshold = command->event.queue->device->info.streaming_size, total = 0;
    if (!threshold) return false;
    const uint64_t *size = command->work.launch.info.global_size;
    size_t most = min_size(size[0] * size[1] * size[2], UINT32_MAX) * MOST_BYTES_PER_ITEM;
    const struct access *end = command->accesses + command->access_count;
    for (const struct access *access = command->accesses; access < end; access++)
        total += min_size(access->end - access->start, most);
    return total >= threshold && launch_is_separate(command);
}
