// What a queue's order means for the graph: which commands wait for which, and when each may be seen to complete.
#pragma once

#include "schedule/command.h"

// Appends a command to its queue and gives it its dependencies. On failure the queue is unchanged. Under the lock.
cl_int order_add(struct command *command, const cl_event *waits, cl_uint wait_count);

// Takes note of a command that has finished, and lists those that this lets complete. Under the lock.
void order_remove(struct command *command, struct command_list *completed);

// Whether the queue's order lets the application see the command run.
bool order_is_next(const struct command *command);

// The first of the queues that have incomplete commands, or null. Under the lock.
cl_command_queue order_busy_queues(void);

// That of the command which was the last to join any queue. Under the lock.
uint64_t order_last_serial(void);
