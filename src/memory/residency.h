// Where a root buffer's bytes are: its storage in each place, what is current there, and what is on its way.
#pragma once

#include "schedule/command.h"

// `host` is the application's memory if the buffer uses that. Otherwise its host storage is of the kind given, and
// comes from that device.
cl_int residency_create(size_t size, void *host, cl_device_id provider, enum memory_kind kind,
                        struct residency **residency);

// Shared virtual memory: one storage, at one address in every place. The caller frees what it is given, even on
// failure.
cl_int residency_create_shared(size_t size, cl_device_id provider, enum memory_kind kind, struct residency **residency);
bool residency_is_shared(const struct residency *residency);

// Gives a new buffer fixed storage: in one device's memory, which others may use unseen, and never current elsewhere.
// It is the application's, or is allocated if that is null.
cl_int residency_fix(struct residency *residency, unsigned place, char *storage);

// The place of fixed storage, or HOST_PLACE if the storage is of another kind.
unsigned residency_home(const struct residency *residency);

// An owner is a buffer, an image or an allocation that the application has yet to release. A new residency has one.
// Once it has none, an allocation that fails may wait for it to be freed.
void residency_add_owner(struct residency *residency);
void residency_drop_owner(struct residency *residency);

void residency_free(struct residency *residency);

// The buffer's storage in a place, allocated on first use. Fails with CL_MEM_OBJECT_ALLOCATION_FAILURE, or with
// CL_INVALID_OPERATION if it is fixed in another.
cl_int residency_storage(struct residency *residency, unsigned place, char **address);

// The same for the host, where it serves a fixed buffer's mappings too.
cl_int residency_host_storage(struct residency *residency, char **address);

// Its fixed storage, or its host storage if the application can hold pointers into that at any time, or else null.
char *residency_visible_address(const struct residency *residency);

// Records that the storage in a place holds the whole content of a buffer that is new.
void residency_set_content(struct residency *residency, unsigned place);

// Gets a command's data to where it needs it, and records what it will write. The moves that this takes become
// dependencies of the command and are put on the agenda.
cl_int residency_plan(struct command *command, struct command_list *agenda);

// For a command that has a `move`.
void residency_move_ended(struct command *command);
