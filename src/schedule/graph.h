// The command graph: it takes each command from its enqueueing to its completion.
#pragma once

#include "schedule/command.h"

// One lock guards the graph's links, the queues and the callbacks. No call to a device or to the application is made
// with it held.
void graph_lock(void);
void graph_unlock(void);

// Enqueues a command, and takes the caller's reference to it. `status` is how building the command went: if that is
// an error, the command, which may then be null, is dropped and the error returned.
cl_int graph_enqueue(const struct request *request, struct command *command, cl_int status);

// Takes a command that is in no queue, with a reference to it, as far as it can go.
void graph_run(struct command *command);

// What a pool's thread runs for a work's task.
void graph_run_task(struct task *task);

// Whether some commands cannot move until the calling thread has returned to them, as from a native kernel, a host
// function or a destructor's callback.
bool graph_has_caller(void);

// Carries on after work in streams that has ended, given as a list.
void graph_work_ended(struct work *list);

// Fails every command that was not complete, without its callbacks.
void graph_after_fork(void);
