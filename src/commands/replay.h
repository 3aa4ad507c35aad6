// One run of a command buffer: a copy of each command of its schedule, enqueued like any other.
#pragma once

#include "commands/recording.h"

struct replay {
    struct command **commands;
    cl_uint count;
};

// Every item of the schedule comes after its first and before its last. The caller makes sure that it does not change
// meanwhile, and calls replay_enqueue whatever the result.
cl_int replay_build(cl_command_queue queue, const struct recording *schedule, struct replay *replay);

// As graph_enqueue. The request's event is the last command's.
cl_int replay_enqueue(const struct request *request, struct replay *replay, cl_int status);
